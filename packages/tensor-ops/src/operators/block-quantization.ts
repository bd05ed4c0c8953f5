// Weights of a few bits each, with a scale and a zero point for each block of them.
import { normalizeAxis, tensor } from "@kernlet/tensor-types";
import { map } from "../layout/map.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidArgument, requireIntegers, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { finish } from "../quantization/real.ts";
import { multiplyBlocks } from "../schedules/blocks/product.ts";
import { pin, quotient } from "../sizes/arithmetic.ts";
import { countOf, pinned } from "../sizes/shapes.ts";
import { constantOf, deriveConstant, isConstant, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { gather } from "./gathering.ts";
import { dequantizeLinear } from "./linear-quantization.ts";
import { type FullyConnectedOptions, matmul } from "./matrices.ts";

/** How weights are packed. */
export interface PackingOptions {
  /** 2, 4 or 8, of which a uint8 holds 4, 2 or 1 along the last axis, from its low end on. */
  readonly bits: number;
  readonly blockSize: number;
}

function checkPacking({ bits, blockSize }: PackingOptions): void {
  if (![2, 4, 8].includes(bits)) throw invalidArgument(`bits must be 2, 4 or 8, got ${bits}`);
  requireIntegers("blockSize", [blockSize], 1, 1);
}

/** The first `length` numbers of each row, with a byte each. */
function unpack(trace: Trace, packed: Operand, bits: number, length: number): Operand {
  requireType("what is packed", packed, "uint8");
  const [each, bytes] = [8 / bits, pin(packed.shape[packed.shape.length - 1])];
  if (length > bytes * each) throw invalidArgument(`${bytes} bytes do not hold ${length} numbers of ${bits} bits`);
  const [shape, mask] = [packed.shape.with(-1, length), 2 ** bits - 1];
  if (isConstant(packed)) {
    return deriveConstant([packed], `unpack ${bits}`, pinned({ dtype: "uint8", shape }), (result, { data }) => {
      for (let row = 0, at = 0; at < result.length; row += bytes) {
        for (let bit = 0; bit < length * bits; bit += bits)
          result[at++] = ((data[row + (bit >> 3)] as number) >> (bit & 7)) & mask;
      }
    });
  }
  // Lanes cannot be shifted by different counts, so a product first raises each number to the top of its byte.
  const factors = Array.from({ length: each }, (_, i) => 2 ** (8 - bits * (i + 1)));
  const sources = [reshaped(packed, [...packed.shape, 1]), constantOf(tensor("int32", [each], factors))];
  const all = map(trace, sources, { dtype: "uint8" }, (x, factor) =>
    x
      .mul(factor)
      .shr(8 - bits)
      .and(mask),
  );
  return copyBlock(
    trace,
    reshaped(all, shape.with(-1, bytes * each)),
    shape.map(() => 0),
    shape,
  );
}

/** The real numbers that packed rows of `length` stand for. Zero points are float32, packed too, or the middle of the range. */
function dequantizePacked(
  trace: Trace,
  [packed, scales, zeroPoints]: readonly [Operand, Operand, Operand | undefined],
  length: number,
  { bits, blockSize }: PackingOptions,
): Operand {
  const blocks = Math.ceil(length / blockSize);
  requireShape("the scales", scales, packed.shape.with(-1, blocks));
  const middle = (): Operand =>
    deriveConstant([packed].filter(isConstant), `middle ${bits}`, { dtype: "uint8", shape: [] }, (result) => {
      result[0] = 2 ** (bits - 1);
    });
  const zeros = zeroPoints?.dtype === "uint8" ? unpack(trace, zeroPoints, bits, blocks) : (zeroPoints ?? middle());
  return dequantizeLinear.on(trace, unpack(trace, packed, bits, length), scales, zeros, { axis: -1, blockSize })[0];
}

/** The options of {@link matmulBlocks}: the packing, and the size of the matrix. */
export interface MatmulBlocksOptions extends PackingOptions {
  readonly depth: number;
  readonly columns: number;
  /** Lets the input be rounded to 16 bits in each block, which is quicker. */
  readonly mayRound?: boolean;
}

/**
 * Multiplies float32 rows by weights of `[columns, blocks, bytes of a block]`. The scales and zero points are in the
 * order of the blocks, and packed zero points start on a new byte for each column.
 */
export const matmulBlocks = defineOpenOperator(
  "matmulBlocks",
  ["input", "weights", "scales", "zeroPoints?"],
  (trace, [input, weights, scales, zeroPoints], options: MatmulBlocksOptions) => {
    checkPacking(options);
    const { depth, columns, bits, blockSize, mayRound } = options;
    requireIntegers("depth and columns", [depth, columns], 2, 1);
    requireShape("the input", input, [...input.shape.slice(0, -1), depth]);
    const blocks = Math.ceil(depth / blockSize);
    const [bytes, zeroBytes] = [blocks * blockSize, blocks].map((count) => Math.ceil((count * bits) / 8));
    const zeros = zeroPoints && reshaped(zeroPoints, [columns, zeroPoints.dtype === "uint8" ? zeroBytes : blocks]);
    const parts = [reshaped(weights, [columns, bytes]), reshaped(scales, [columns, blocks]), zeros] as const;
    const rows = reshaped(input, [countOf(input.shape.slice(0, -1)), depth]);
    if (parts.every((part) => !part || isConstant(part)) && blockSize % 16 === 0 && input.dtype === "float32") {
      requireType("the weights", weights, "uint8");
      requireType("the scales", scales, "float32");
      if (zeros) requireType("the zero points", zeros, "uint8", "float32");
      const zeroPoints = zeros && pinned(zeros.dtype === "uint8" ? unpack(trace, zeros, bits, blocks) : zeros);
      const packed = { weights: pinned(parts[0]), scales: pinned(parts[1]), zeroPoints, bits, blockSize, mayRound };
      return reshaped(multiplyBlocks(trace, { input: rows, ...packed }), input.shape.with(-1, columns));
    }
    const [product] = matmul.on(trace, rows, dequantizePacked(trace, parts, depth, options), { transposeB: true });
    return reshaped(product, input.shape.with(-1, columns));
  },
  { options: ["bits", "blockSize", "depth", "columns", "mayRound"] },
);

/** `fullyConnected` in float32, with weights as {@link matmulBlocks} takes them. */
export const fullyConnectedBlocks = defineOpenOperator(
  "fullyConnectedBlocks",
  ["input", "weights", "scales", "bias?"],
  (
    trace,
    [input, weights, scales, bias],
    { keepDims, activation, ...options }: MatmulBlocksOptions & FullyConnectedOptions,
  ) => {
    const { depth, columns } = options;
    requireIntegers("depth", [depth], 1, 1);
    const rows = keepDims ? input : reshaped(input, [quotient(countOf(input.shape), depth), depth]);
    const [product] = matmulBlocks.on(trace, rows, weights, scales, options);
    if (bias) requireType("the bias", bias, "float32");
    const sums = bias ? map(trace, [product, reshaped(bias, [columns])], product, (x, own) => x.add(own)) : product;
    return finish(trace, sums, { dtype: "float32" }, activation);
  },
  { options: ["bits", "blockSize", "depth", "columns", "mayRound", "keepDims", "activation"] },
);

/** The options of {@link gatherBlocks}. */
export interface GatherBlocksOptions extends PackingOptions {
  readonly axis: number;
  /** The axis that blocks lie along, which is another. It is the last in a table of uint8. */
  readonly blockAxis: number;
  /** Whether an index may count from the end, as it may by default. */
  readonly fromEnd?: boolean;
}

/** Picks slices of a table of packed uint8, or of int4 or uint4, and dequantizes just those. */
export const gatherBlocks = defineOpenOperator(
  "gatherBlocks",
  ["table", "indices", "scales", "zeroPoints?"],
  (trace, [table, indices, scales, zeroPoints], options: GatherBlocksOptions) => {
    checkPacking(options);
    const rank = table.shape.length;
    const [axis, blockAxis] = [options.axis, options.blockAxis].map((own) => normalizeAxis(own, rank));
    const isPacked = table.dtype === "uint8";
    if (axis === blockAxis || (isPacked && blockAxis !== rank - 1)) {
      throw invalidArgument(`cannot gather along axis ${axis} from ${table.dtype} blocks along axis ${blockAxis}`);
    }
    const pick = (own: Operand): Operand =>
      gather.on(trace, own, indices, { axis, fromEnd: options.fromEnd ?? true })[0];
    const parts = [pick(table), pick(scales), zeroPoints && pick(zeroPoints)] as const;
    if (isPacked) return dequantizePacked(trace, parts, (pin(table.shape[blockAxis]) * 8) / options.bits, options);
    const granularity = { axis: blockAxis > axis ? blockAxis - rank : blockAxis, blockSize: options.blockSize };
    return dequantizeLinear.on(trace, ...parts, granularity)[0];
  },
  { options: ["bits", "blockSize", "axis", "blockAxis", "fromEnd"] },
);
