/** Which keys each query sees, for every variant of attention. */
import { TOKEN } from '../../../backend';

export const PATHS = /* wgsl */ `
// The queries of a KV head are numbered token by token. This is where one of them lies among the heads of all tokens.
fn headOf(query: u32, kvHead: u32) -> u32 { return (query / u.group * u.kvHeads + kvHead) * u.group + query % u.group; }

// The tokens [first, end) are on one path, and between them see its first \`keys\` slots.
struct Run { end: u32, path: u32, keys: u32 }

fn runFrom(first: u32, lastToken: u32) -> Run {
  let path = load_tokens(first, ${TOKEN.path}u);
  var end = first;
  var keys = 0u;
  for (var token = first; token <= lastToken; token++) {
    let follows = load_tokens(token, ${TOKEN.path}u) == path && token == end;
    let seen = load_tokens(token, ${TOKEN.position}u) + 1u;
    keys = select(keys, max(keys, seen), follows);
    end += u32(follows);
  }
  return Run(end, path, keys);
}

fn keysSeen(token: u32, first: u32, end: u32) -> u32 {
  return select(0u, load_tokens(token, ${TOKEN.position}u) + 1u, token >= first && token < end);
}

// The queries that read any of the slots [first, last] come before this one.
fn readersEnd(first: u32, last: u32) -> u32 {
  var end = 0u;
  for (var slot = first; slot <= last; slot++) { end = max(end, load_tokens(slot, ${TOKEN.readersEnd}u)); }
  return end * u.group;
}`;
