/** In Node 20, Dawn crashes on shared memory instead of throwing, so there is no probing for this. */
const FIRST_SAFE_NODE = 24;

/** onnxruntime-web uploads from shared memory, which Dawn cannot read in an older Node. There, such bytes get copied first. */
export function allowSharedUploads(): void {
  if (Number.parseInt(process.versions.node, 10) >= FIRST_SAFE_NODE) return;
  const { writeBuffer } = GPUQueue.prototype;
  GPUQueue.prototype.writeBuffer = function (this: GPUQueue, ...args: unknown[]): undefined {
    const isShared = (arg: unknown): arg is Uint8Array =>
      arg instanceof Uint8Array && arg.buffer instanceof SharedArrayBuffer;
    Reflect.apply(
      writeBuffer,
      this,
      args.map((arg) => (isShared(arg) ? arg.slice() : arg)),
    );
  };
}
