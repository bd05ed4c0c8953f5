import { elementCount, type Tensor, tensor, zeros } from "@kernlet/tensor-types";
import { pinAll } from "../../sizes/shapes.ts";
import {
  constantOf,
  constantValue,
  type FixedOperand,
  isConstant,
  type Operand,
  partsOf,
  remember,
  type Storage,
} from "../../trace/operand.ts";

const SAMPLES = 128;
/** Following a list costs a little for each block, so it must save this much. */
const MOST_KEPT_SHARE = 0.7;

const shares = new WeakMap<Storage, number>();

/** About how many of a constant's elements are zero, from 0 to 1. It is 0 for any other operand. */
export function zeroShare(operand: Operand): number {
  const known = isConstant(operand) ? shares.get(operand.storage) : 0;
  if (known !== undefined) return known;
  const source = operand.storage.sameZeros ?? operand;
  const [readPart, length] = [partsOf(source), elementCount(pinAll(source.shape))];
  const whole = readPart ? undefined : constantValue(source).data;
  let count = 0;
  // Steps of the golden ratio fall in step with no row length.
  for (let i = 0; i < SAMPLES; i++) {
    const at = Math.floor(((i * 0.6180339887) % 1) * length);
    const sample = (whole ? whole[at] : readPart?.(at, at + 1).data[0]) as number;
    if ((source.dtype === "float16" ? sample & 0x7fff : sample) === 0) count++;
  }
  shares.set(operand.storage, count / SAMPLES);
  return count / SAMPLES;
}

/**
 * Drops the blocks of packed panels that hold only zeros, as those of dead channels do, if there are many.
 * @returns The blocks that are left, and a table: for each panel and one more, where its blocks start; then each
 * block's position in its panel.
 */
export function withoutZeroBlocks(packed: Operand, blockSize: number): readonly [blocks: Operand, table: Operand] | [] {
  const [, panels, panelSize] = pinAll(packed.shape);
  const perPanel = panelSize / blockSize;
  return remember([packed], `blocks ${blockSize}`, () => {
    const { data } = constantValue(packed) as Tensor<"float32">;
    const starts = [0];
    const kept: number[] = [];
    for (let block = 0; block < panels * perPanel; block++) {
      let at = block * blockSize;
      while (at < (block + 1) * blockSize && data[at] === 0) at++;
      if (at < (block + 1) * blockSize) kept.push(block);
      starts[Math.floor(block / perPanel) + 1] = kept.length;
    }
    const blockBytes = blockSize * data.BYTES_PER_ELEMENT;
    const growsNoLarger = blockBytes / (blockBytes + Int32Array.BYTES_PER_ELEMENT);
    if (kept.length > Math.min(MOST_KEPT_SHARE, growsNoLarger) * panels * perPanel) return [];
    const blocks = zeros(packed.dtype, [kept.length, blockSize]) as Tensor<"float32">;
    for (const [i, block] of kept.entries())
      blocks.data.set(data.subarray(block * blockSize, (block + 1) * blockSize), i * blockSize);
    const table = Int32Array.from([...starts, ...kept.map((block) => block % perPanel)]);
    return [blocks, tensor("int32", [table.length], table)].map(constantOf);
  }) as [FixedOperand, FixedOperand] | [];
}
