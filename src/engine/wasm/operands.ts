/** A matrix as the numbers that a kernel takes. */
import { BYTES, type Matrix } from '../matrix';
import type { Block } from './heap';

/** Rough costs, in multiply-adds, of moving one value and of one exponential. */
export const MOVE = 4;

export const EXP = 16;

export const addressOf = (m: Matrix): number => (m.storage as Block).address + m.offset * BYTES[m.dtype];

export const strided = (m: Matrix): number[] => [addressOf(m), m.stride * BYTES[m.dtype]];

export const addresses = (...matrices: Matrix[]): number[] => matrices.map(addressOf);

export const widthOf = (m: Matrix): number => 4 * m.cols;
