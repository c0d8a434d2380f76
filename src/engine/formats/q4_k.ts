import type { BlockFormat } from './format';
import { halfAt } from './half';

/**
 * Eight groups of 32, each value being scale·code − offset. A group's scale and offset are 6-bit multiples of two f16
 * values, and take 12 bytes in all. The codes' fifth bits follow, if they have them. Then 32 bytes hold the low bits of
 * two groups, one above the other.
 */
export function withOffsets(bits: 4 | 5): BlockFormat {
  const lows = bits === 5 ? 48 : 16;
  return {
    values: 256,
    bytes: lows + 128,
    unpack(bytes, at, out, to) {
      for (let group = 0; group < 8; group++) {
        const [a, b, c] = [4, 8, 12].map((first) => bytes.getUint8(at + first + (group & 3)));
        const scale = halfAt(bytes, at) * (group < 4 ? a & 63 : (c & 15) | ((a >> 6) << 4));
        const offset = halfAt(bytes, at + 2) * (group < 4 ? b & 63 : (c >> 4) | ((b >> 6) << 4));
        for (let i = 0; i < 32; i++) {
          const low = (bytes.getUint8(at + lows + 32 * (group >> 1) + i) >> (4 * (group & 1))) & 15;
          const fifth = bits === 5 ? (bytes.getUint8(at + 16 + i) >> group) & 1 : 0;
          out[to + 32 * group + i] = scale * (low + 16 * fifth) - offset;
        }
      }
    },
    wgsl: /* wgsl */ `
  let group = i / 32u;
  let ab = vec2u(fourBytes(at + 4u)[group % 4u], fourBytes(at + 8u)[group % 4u]);
  let c = (vec2u(fourBytes(at + 12u)[group % 4u]) >> vec2u(0, 4)) & vec2u(15);
  let factors = vec2f(halfAt(at), halfAt(at + 2u)) * vec2f(select(c | ((ab >> vec2u(6)) << vec2u(4)), ab & vec2u(63), group < 4u));
  var codes = (fourBytes(at + ${lows}u + 32u * (group / 2u) + i % 32u) >> vec4u(4u * (group % 2u))) & vec4u(15);
  ${bits === 5 ? 'codes += 16u * ((fourBytes(at + 16u + i % 32u) >> vec4u(group)) & vec4u(1));' : ''}
  return factors.x * vec4f(codes) - factors.y;`,
  };
}

export const Q4_K = withOffsets(4);
