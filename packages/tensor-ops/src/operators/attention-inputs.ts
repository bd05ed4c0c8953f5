// What prepares the inputs of attention.
import { tensor } from "@kernlet/tensor-types";
import { requireIndices } from "../kernels/scatter.ts";
import { sequence } from "../kernels/sequence.ts";
import { mapViews } from "../layout/copy.ts";
import { splitHeads } from "../layout/heads.ts";
import { map } from "../layout/map.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidShape, requireRank, requireShape, requireSizes, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { equal, pin, plus, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, denseStrides, repeatingStrides, type Sizes, showShape } from "../sizes/shapes.ts";
import { constantOf, newOperand, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { stridedOf, type View, viewOf } from "../trace/views.ts";
import { gather } from "./gathering.ts";

/** The options of {@link rotaryEmbedding}. */
export interface RotaryEmbeddingOptions {
  /** For an input of three axes. By default there are as many as make the rotation cover whole heads. */
  readonly heads?: number;
  /** Pairs neighbouring elements. By default the first half of those that turn is paired with the second. */
  readonly interleaved?: boolean;
  /** How many elements of each head turn. It must be twice the tables' width. */
  readonly width?: number;
}

/** Every token's position, where `given` may hold only each batch's first. */
function allPositions(trace: Trace, given: Operand, length: Size): Operand {
  requireIndices("the positions", given);
  if (given.shape.length > 1) return given;
  const parts = [reshaped(given, [countOf(given.shape), 1]), sequence(trace, given.dtype, length)];
  return map(trace, parts, given, (start, token) => start.add(token));
}

/**
 * Turns pairs of each head's leading elements by angles that depend on the token's position. The input is float32 of
 * `[batches, heads, length, size]` or `[batches, length, heads * size]`, and the tables are `[batches, length, pairs]`.
 * With `positions` they have a row for each position instead. Those are `[batches, length]`, or a vector of each
 * batch's first. In the tables and positions, one batch may stand for all.
 */
export const rotaryEmbedding = defineOpenOperator(
  "rotaryEmbedding",
  ["input", "cosines", "sines", "positions?"],
  (trace, [input, cosines, sines, positions], options: RotaryEmbeddingOptions) => {
    for (const table of [cosines, sines]) requireType("each table", table, "float32");
    requireRank("the cosines", cosines, positions ? 2 : 3);
    requireShape("the sines", sines, cosines.shape);
    const pairs = pin(cosines.shape[cosines.shape.length - 1]);
    const isMerged = input.shape.length === 3;
    const wanted = isMerged ? (options.heads ?? pin(input.shape[2]) / (2 * pairs)) : undefined;
    const from = stridedOf(splitHeads(trace, "the input", input, wanted));
    const [batches, heads, length] = from.shape;
    const [size, { width = 2 * pairs, interleaved }] = [pin(from.shape[3]), options];
    if (width !== 2 * pairs || width > size) {
      throw invalidShape(`tables of ${pairs} pairs cannot turn ${width} elements of a head of ${size}`);
    }
    const rows = positions && allPositions(trace, positions, length);
    const tables = [cosines, sines].map((table) => {
      const own = rows ? gather.on(trace, table, rows)[0] : table;
      const [batch, token] = repeatingStrides(own.shape, [batches, length, pairs]);
      requireShape("each table's rows", own, [own.shape[0], length, pairs]);
      return viewOf(own, [batch, 0, token, 0, 1]);
    });

    const output = newOperand({ dtype: "float32", shape: input.shape });
    const [batch, token, head] = denseStrides([batches, length, heads, size]);
    const to = { source: output, offset: 0, strides: isMerged ? [batch, head, token, 1] : denseStrides(from.shape) };
    const [side, pair] = interleaved ? [1, 2] : [pairs, 1];
    /** A view whose last axes have these strides within a head. */
    const within = ({ source, strides, offset }: Omit<typeof from, "shape">, start: number, ...inner: Sizes): View =>
      viewOf(
        source,
        [...strides.slice(0, 3), ...inner.map((stride) => times(stride, strides[3]))],
        plus(offset, times(start, strides[3])),
      );
    const signs = viewOf(constantOf(tensor("float32", [2], [-1, 1])), [0, 0, 0, 1, 0]);
    mapViews(
      trace,
      [batches, heads, length, 2, pairs],
      [within(from, 0, side, pair), within(from, side, -side, pair), ...tables, signs],
      within(to, 0, side, pair),
      (x, partner, cos, sin, sign) => x.mulAdd(cos, partner.mul(sin).mul(sign)),
    );
    mapViews(trace, [batches, heads, length, size - width], [within(from, width, 1)], within(to, width, 1));
    return output;
  },
  { options: ["heads", "interleaved", "width"] },
);

/** Adds the consecutive parts of a float32 bias to a query, a key and a value. Those of four axes have theirs already. */
export const addProjectionBias = defineOpenOperator(
  "addProjectionBias",
  ["bias", "...parts"],
  (trace, [bias, parts]) => {
    const widths = parts.map(({ shape }) => countOf(shape.length === 4 ? [shape[1], shape[3]] : shape.slice(2)));
    for (const own of [bias, ...parts]) requireType("each input", own, "float32");
    requireShape("the bias", bias, [widths.reduce(plus)]);
    return parts.map((part, i) => {
      const own = copyBlock(trace, bias, [widths.slice(0, i).reduce(plus, 0)], [widths[i]]);
      return part.shape.length === 4 ? part : map(trace, [part, own], part, (x, offset) => x.add(offset));
    });
  },
);

/** The options of {@link paddingMask}. */
export interface PaddingMaskOptions {
  /** What is added to the score of a key that is padding. */
  readonly penalty: number;
}

/**
 * The floats that {@link attention} takes as its mask, from integers that say which keys are no padding: 1 or 0 in
 * `[batches, keys]` or `[batches, queries, keys]`, or a vector of each batch's end, which all their starts may follow.
 * @param sizes The numbers of batches and of keys.
 */
export const paddingMask = defineOpenOperator(
  "paddingMask",
  ["mask", "sizes:sizes"],
  (trace, [mask, sizes], { penalty }: PaddingMaskOptions) => {
    requireType("the mask", mask, "int32");
    requireRank("the mask", mask, 1, 3);
    requireSizes("the sizes", sizes, 2, 0);
    const [[batches, keys], { shape }, type] = [sizes, mask, { dtype: "float32" } as const];
    if (shape.length > 1) {
      requireShape("the mask", mask, shape.with(-1, keys));
      const aligned = reshaped(mask, [shape[0], 1, shape.length === 3 ? shape[1] : 1, keys]);
      return map(trace, [aligned], type, (own) => own.le(0).to("f32").mul(penalty));
    }
    const parts = [1, 2].find((count) => equal(shape[0], times(count, batches)));
    if (!parts) throw invalidShape(`a mask of ${showShape(shape)} does not hold one or two bounds for each batch`);
    const bounds = [0, batches]
      .slice(0, parts)
      .map((at) => reshaped(copyBlock(trace, mask, [at], [batches]), [batches, 1, 1, 1]));
    return map(trace, [sequence(trace, "int32", keys), ...bounds], type, (key, end, start) =>
      key
        .ge(end)
        .or(key.lt(start ?? 0))
        .to("f32")
        .mul(penalty),
    );
  },
  { options: ["penalty"] },
);
