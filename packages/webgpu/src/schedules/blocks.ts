import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { deriveConstant, planned } from "@kernlet/tensor-ops/scheduling";
import { type BlockProduct, countOf, type Operand, pin, type Sink, type Trace } from "@kernlet/tensor-ops/steps";
import { bytesOf, type Tensor } from "@kernlet/tensor-types";
import { roundUp } from "../round-up.ts";
import { type Tiling, tilingFor, writeTiles } from "./tiles.ts";
import { produceOnGpu } from "./traits.ts";
import { listOf, QUAD } from "./vectors.ts";

/**
 * Weights stay packed, as int32 of `[block, line, column]`. A block's lines are its words, then its scales, and then
 * any zero points. The columns are whole vectors.
 */
interface Layout {
  readonly bits: number;
  readonly words: number;
  readonly lines: number;
  readonly width: number;
}

interface Plan extends Layout {
  readonly tiling: Tiling;
  readonly depth: number;
}

function packWeights({ weights, scales, zeroPoints }: BlockProduct, { words, lines, width }: Layout): Operand {
  const [columns, blocks] = scales.shape;
  const sources = zeroPoints ? [weights, scales, zeroPoints] : [weights, scales];
  const type = { dtype: "int32", shape: [blocks, lines, width] } as const;
  return deriveConstant(sources, "blocks for a GPU", type, (packed, ...tensors: Tensor[]) => {
    tensors.forEach((tensor, part) => {
      const own = part === 0 ? bytesOf(tensor).slice() : Float32Array.from(tensor.data as Uint8Array | Float32Array);
      const source = new Int32Array(own.buffer);
      const [count, first] = part === 0 ? [words, 0] : [1, words + part - 1];
      for (let [from, column] = [0, 0]; column < columns; column++) {
        for (let block = 0; block < blocks; block++) {
          const to = (block * lines + first) * width + column;
          for (let line = 0; line < count; line++) packed[to + line * width] = source[from++];
        }
      }
    });
  });
}

/** A step is one word of each column. */
function writeBlocks(k: KernelBuilder, [input, packed]: readonly KernelBuffer[], sink: Sink, plan: Plan): void {
  const { bits, words, lines, width, depth } = plan;
  const perWord = 32 / bits;
  // Only the last word of an odd depth reaches past a row.
  const unit = depth % perWord === 0 ? QUAD : 1;
  writeTiles(k, sink, plan.tiling, ({ rows, column, eachStep }) => {
    const totals = rows.map(() => k.variable(constant("f32", 0, QUAD)));
    eachStep(Math.ceil(depth / perWord), (step) => {
      const block = step.div(words);
      const line = (at: Value | number): Value => packed.load(block.mul(lines).add(at).mul(width).add(column), QUAD);
      const [word, scale] = [line(step.rem(words)), line(words).bitcast("f32")];
      const zero = lines > words + 1 ? line(words + 1).bitcast("f32") : 2 ** (bits - 1);
      const weights = listOf(perWord, (i) =>
        word
          .shr(i * bits)
          .and(2 ** bits - 1)
          .to("f32")
          .sub(zero),
      );
      for (const [at, row] of rows.entries()) {
        const factors = listOf(perWord / unit, (i) => {
          const channel = step.mul(perWord).add(i * unit);
          if (unit > 1) return input.load(row.mul(depth).add(channel), unit);
          return channel.lt(depth).select(input.load(row.mul(depth).add(channel.min(depth - 1))), 0);
        });
        const products = (sum: Value, own: Value, i: number): Value =>
          own.mulAdd(factors[Math.floor(i / unit)].lane(i % unit), sum);
        totals[at].set(weights.reduce(products, constant("f32", 0, QUAD)).mulAdd(scale, totals[at].get()));
      }
    });
    return totals;
  });
}

/** Multiplies by weights of a few bits, which each thread decodes as it goes. */
export function multiplyBlocks(trace: Trace, product: BlockProduct): Operand {
  const { input, bits, blockSize, zeroPoints } = product;
  const [rows, depth, columns] = [input.shape[0], pin(input.shape[1]), product.weights.shape[0]];
  const words = (blockSize * bits) / 32;
  const layout = { bits, words, lines: words + (zeroPoints ? 2 : 1), width: roundUp(columns, QUAD) };
  const tiling = tilingFor([], rows, columns, Math.ceil((depth * bits) / 32));
  return produceOnGpu(trace, { dtype: "float32", shape: [rows, columns] }, [rows, columns], {
    name: "blocks",
    inputs: [input, packWeights(product, layout)],
    multiplyAdds: countOf([rows, depth, columns]),
    ...planned("f32", writeBlocks, { ...layout, tiling, depth }),
  });
}
