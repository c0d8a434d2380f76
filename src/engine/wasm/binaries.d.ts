/** Made from ./kernels by scripts/wasmKernels.ts. Each build is gzipped, and then in base 64. */
declare module 'virtual:wasm-kernels' {
  const binaries: Record<'plain' | 'plainThreads' | 'relaxed' | 'relaxedThreads', string>;
  export default binaries;
}
