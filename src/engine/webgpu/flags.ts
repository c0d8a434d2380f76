/** The specification's flag values. Dawn in Node does not put them on the global object. */
export const USAGE = {
  mapRead: 0x1,
  copyFrom: 0x4,
  copyTo: 0x8,
  uniform: 0x40,
  storage: 0x80,
  queryResolve: 0x200,
};
export const COMPUTE_STAGE = 0x4;
export const MAP_READ = 0x1;
