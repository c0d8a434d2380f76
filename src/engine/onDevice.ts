import type { Engine } from './engine';
import type { Verbs } from './verbs';

export const isOnDevice = (engine: Verbs): engine is Engine => engine.place === 'device';
