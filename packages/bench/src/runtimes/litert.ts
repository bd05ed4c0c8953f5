import { bytesOf, type DataType, type Tensor, type TensorType, tensorFromBytes } from "@kernlet/tensor-types";
import type { Bindings, BuildFactory, Handle, RankedType, TensorBuffer, Vector } from "./litert-bindings.ts";
import type { Build } from "./litert-builds.ts";
import type { Runtime, Session } from "./session.ts";

/** By `LiteRtElementType`. Strings cannot cross the bindings. */
const DATA_TYPES: Readonly<Record<number, DataType>> = {
  1: "float32",
  2: "int32",
  3: "uint8",
  4: "int64",
  6: "bool",
  7: "int16",
  8: "complex64",
  9: "int8",
  10: "float16",
  11: "float64",
  13: "uint64",
  16: "uint32",
  17: "uint16",
};
/** Where the vtable of the schema's `Model` table keeps `signature_defs`, its eighth field. */
const SIGNATURES_SLOT = 4 + 2 * 7;

/**
 * Empties a model's list of signatures. LiteRT.js names and orders tensors by the first signature if there is one;
 * without, it follows the main subgraph, as the cases do.
 */
export function hideSignatures(model: Uint8Array): void {
  const view = new DataView(model.buffer, model.byteOffset, model.length);
  const table = view.getUint32(0, true);
  const vtable = table - view.getInt32(table, true);
  const field = view.getUint16(vtable, true) > SIGNATURES_SLOT ? view.getUint16(vtable + SIGNATURES_SLOT, true) : 0;
  if (field) view.setUint32(table + field + view.getUint32(table + field, true), 0, true);
}

function drain<T>(vector: Vector<T>): T[] {
  const items = Array.from({ length: vector.size() }, (_, index) => vector.get(index));
  vector.delete();
  return items;
}

function describe(type: RankedType): TensorType {
  const layout = type.layout();
  const shape = drain(layout.dimensions());
  layout.delete();
  const dtype = DATA_TYPES[type.elementType().value];
  if (!dtype) throw new Error(`its bindings cannot carry element type ${type.elementType().value}`);
  if (shape.includes(-1)) throw new Error("it cannot resize a dynamic dimension");
  return { dtype, shape };
}

function write(wasm: Bindings, buffer: TensorBuffer, tensor: Tensor): void {
  const bytes = bytesOf(tensor);
  if (bytes.length !== buffer.packedSize()) throw new Error(`an input needs ${buffer.packedSize()} bytes`);
  const address = buffer.lock(wasm.LiteRtTensorBufferLockMode.WRITE);
  wasm.HEAPU8.set(bytes, address);
  buffer.unlock();
}

function take(wasm: Bindings, buffer: TensorBuffer, type: TensorType): Tensor {
  const address = buffer.lock(wasm.LiteRtTensorBufferLockMode.READ);
  const bytes = wasm.HEAPU8.slice(address, address + buffer.packedSize());
  buffer.unlock();
  buffer.delete();
  return tensorFromBytes(type, bytes);
}

/**
 * Starts a build of LiteRT.js. Its bindings are its best case: the same kernels as the documented API, but
 * synchronous, with input buffers reused, and with int8 tensors allowed.
 */
export async function startLiteRt(build: Build, factory: BuildFactory, settings: object = {}): Promise<Runtime> {
  const ignore = (): void => {};
  const wasm = await factory({ ...settings, print: ignore, printErr: ignore });
  wasm.setupLogging();
  const environment = wasm.LiteRtEnvironment.create(null);

  return async (bytes: Uint8Array, wantedThreads: number): Promise<Session> => {
    const threads = build === "threaded" ? wantedThreads : 1;
    const address = wasm._malloc(bytes.length);
    const handles: Handle[] = [{ delete: () => wasm._free(address) }];
    const own = <T extends Handle>(handle: T): T => {
      handles.unshift(handle);
      return handle;
    };
    const dispose = (): void => {
      for (const handle of handles.splice(0)) handle.delete();
    };
    try {
      wasm.HEAPU8.set(bytes, address);
      hideSignatures(wasm.HEAPU8.subarray(address, address + bytes.length));
      const model = own(wasm.loadModel(environment, address, bytes.length));
      const options = { accelerator: "wasm", cpuOptions: { numThreads: threads }, gpuOptions: {}, webNNOptions: {} };
      const compiled = own(await wasm.compileModel(environment, model, options));
      const signature = own(model.getSignature(0));
      const outputNames = drain(signature.outputNames());
      const outputTypes = outputNames.map((_, index) => describe(own(model.getOutputTensorType(0, index))));
      const buffers = drain(signature.inputNames()).map((_, index) => {
        const type = own(model.getInputTensorType(0, index));
        describe(type);
        const { HOST_MEMORY } = wasm.LiteRtTensorBufferType;
        return own(wasm.LiteRtTensorBuffer.createManaged(environment, HOST_MEMORY, type, type.bytes()));
      });
      const run = (inputs: readonly Tensor[]): Tensor[] => {
        for (const [index, buffer] of buffers.entries()) write(wasm, buffer, inputs[index]);
        return compiled.run(0, buffers).map((buffer, index) => take(wasm, buffer, outputTypes[index]));
      };
      return { label: `LiteRT.js ${build}`, threads, outputNames, run, dispose };
    } catch (error) {
      dispose();
      throw error;
    }
  };
}
