import { defineKernel, portableWasmTarget, type Value, WasmKernels, WasmWorkspace } from "@kernlet/kerngen";
import { bytesOf, type NumericType, type Tensor, typeInfo } from "@kernlet/tensor-types";
import { storageElement } from "../formulas/convert-value.ts";

/** The most elements that pass through WebAssembly memory at once: few enough to stay in the CPU's cache. */
export const CHUNK_LENGTH = 8192;
const WIDEST_ELEMENT_BYTES = 8;

/**
 * Large arrays begin just past the start of a 4 KiB page, and on AMD processors a copy is four times slower when its
 * target lies a few bytes further into a page than its source. So our side begins in the middle of a page.
 */
const PAGE_SKEW = 2048;

/** What a kernel computes from an element and, if it wants them, that element's scale and zero point. */
export type Formula = (value: Value, scale: Value, zeroPoint: Value) => Value;

/** The memory that every conversion shares. It never grows. */
export interface Staging {
  readonly workspace: WasmWorkspace;
  /** Of the input, the output, the scales and the zero points. */
  readonly addresses: readonly number[];
  readonly bytes: Uint8Array;
  readonly scales: Float32Array;
  readonly zeroPoints: Int32Array;
  readonly kernels: Map<string, ChunkKernel>;
}

let shared: Staging | undefined;

/** The shared memory, made on first use. */
export function staging(): Staging {
  if (!shared) {
    const workspace = new WasmWorkspace();
    workspace.allocate(PAGE_SKEW);
    // These leave part of a page free for what running borrows. Growing for that would empty the views.
    const sizes = [WIDEST_ELEMENT_BYTES, WIDEST_ELEMENT_BYTES, 4, 4];
    const addresses = sizes.map((bytes) => workspace.allocate(bytes * CHUNK_LENGTH));
    const { buffer } = workspace;
    shared = {
      workspace,
      addresses,
      bytes: new Uint8Array(buffer),
      scales: new Float32Array(buffer, addresses[2], CHUNK_LENGTH),
      zeroPoints: new Int32Array(buffer, addresses[3], CHUNK_LENGTH),
      kernels: new Map(),
    };
  }
  return shared;
}

/** A compiled formula, and how many elements each of its tasks covers. */
interface ChunkKernel {
  readonly code: WasmKernels;
  readonly taskLength: number;
}

function compile(name: string, from: NumericType, to: NumericType, formula: Formula): ChunkKernel {
  const isWide = typeInfo(from).bits === 64 || typeInfo(to).bits === 64;
  const lanes = portableWasmTarget.lanes / (isWide ? 2 : 1);
  // Enough vectors of i32 to narrow into a whole one. More take longer to compile and run no faster.
  const vectors = typeInfo(to).bytes === 1 ? 4 : 2;
  const taskLength = vectors * lanes;
  const kernel = defineKernel(name, (k) => {
    const input = k.input("input", storageElement(from));
    const output = k.output("output", storageElement(to));
    const scales = k.input("scales", "f32");
    const zeroPoints = k.input("zeroPoints", "i32");
    k.parallel(CHUNK_LENGTH / taskLength, (task) => {
      const start = task.mul(taskLength);
      const results = Array.from({ length: vectors }, (_, vector) => {
        const at = start.add(vector * lanes);
        return formula(input.load(at, lanes), scales.load(at, lanes), zeroPoints.load(at, lanes));
      });
      // The results are in range already, and a saturating store is the cheaper kind.
      output.store(start, results, { saturate: true });
    });
  });
  return { code: new WasmKernels([kernel], portableWasmTarget), taskLength };
}

/** Runs a formula on the elements from `start` up to `end`, at most {@link CHUNK_LENGTH} of them. */
export type ChunkMapper = (start: number, end: number) => void;

/**
 * Prepares to fill `output` from `input`, a chunk at a time. The formula is compiled once for each name and pair of
 * types. A chunk's last task may run past its end, over stale elements whose results are not copied out.
 */
export function chunkMapper(
  name: string,
  input: Tensor<NumericType>,
  output: Tensor<NumericType>,
  formula: Formula,
): ChunkMapper {
  const { workspace, addresses, bytes, kernels } = staging();
  const [inputAt, outputAt] = addresses;
  const [inputSize, outputSize] = [typeInfo(input.dtype).bytes, typeInfo(output.dtype).bytes];
  const key = `${name}_${input.dtype}_to_${output.dtype}`;
  const kernel = kernels.get(key) ?? compile(key, input.dtype, output.dtype, formula);
  kernels.set(key, kernel);

  const [source, target] = [bytesOf(input), bytesOf(output)];
  return (start, end) => {
    const count = end - start;
    bytes.set(source.subarray(start * inputSize, end * inputSize), inputAt);
    workspace.run(kernel.code, 0, addresses, Math.ceil(count / kernel.taskLength));
    target.set(bytes.subarray(outputAt, outputAt + count * outputSize), start * outputSize);
  };
}
