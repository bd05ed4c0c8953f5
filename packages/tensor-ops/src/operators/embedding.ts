import { dequantizeValue } from "@kernlet/convert";
import { constant, type Value } from "@kernlet/kerngen";
import { elementCount, KernletError, stridesOf } from "@kernlet/tensor-types";
import { check, checkIndices } from "../kernels/check.ts";
import { gatherRows } from "../kernels/gather.ts";
import { map } from "../layout/map.ts";
import { invalidArgument, requireIntegers, requireRank, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { countOf, pinned } from "../sizes/shapes.ts";
import { loopInPieces, offsetOf } from "../trace/loops.ts";
import { deriveConstant, isConstant, newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

function checkIds(trace: Trace, ids: Operand, table: Operand): void {
  requireType("the ids", ids, "int32");
  requireRank("the ids", ids, 1);
  requireRank("the table", table, 2, Infinity);
  checkIndices(trace, ids, table.shape[0], "id {} is outside a table of {} rows");
}

/** The options of {@link embeddingLookup}. */
export interface EmbeddingOptions extends OutputOptions {
  /** Takes the bytes of a uint8 table as int8 when dequantizing, as early converters meant them. */
  readonly signed?: boolean;
}

/** Picks rows of a table by id. If `output` is float32, it dequantizes just those rows of a quantized table. */
export const embeddingLookup = defineOpenOperator(
  "embeddingLookup",
  ["ids", "table"],
  (trace, [ids, table], { output, signed }: EmbeddingOptions) => {
    checkIds(trace, ids, table);
    const pick = (source: Operand): Operand => {
      const [rows, ...rest] = source.shape;
      const layout = { batches: 1, outer: 1, rows, inner: countOf(rest) };
      return gatherRows(trace, source, ids, layout, [ids.shape[0], ...rest]);
    };
    const { dtype, shape, quantization } = pinned(table);
    if (output?.dtype !== "float32" || dtype === "float32") {
      return pick(quantization?.axis === 0 ? { ...table, quantization: undefined } : table);
    }
    requireType("a table to dequantize", table, "int4", "int8", "uint8", "int16");
    if (!quantization || quantization.axis) {
      throw new KernletError("InvalidQuantization", `the ${dtype} table needs one scale, or one for each row`);
    }
    const perRow = quantization.axis === 0;
    const sources = isConstant(table) ? [table] : [];
    const parameters = [quantization.scale, quantization.zeroPoint].map((values, i) => {
      const type = {
        dtype: i ? "int32" : "float32",
        shape: shape.map((size, axis) => (perRow && !axis ? size : 1)),
      } as const;
      const all = deriveConstant(sources, `${values}`, type, (data) => (data as Float32Array).set([values].flat()));
      return perRow ? pick(all) : all;
    });
    return map(trace, [pick(table), ...parameters], { dtype: "float32" }, (x, scale, zeroPoint) =>
      dequantizeValue(signed && dtype === "uint8" ? x.shl(24).shr(24) : x, scale, zeroPoint),
    );
  },
  { options: ["signed"] },
);

/** The options of {@link sparseEmbeddingLookup}. */
export interface SparseEmbeddingOptions {
  /** Leaves each weighted sum as it is (the default), or divides it by the weights' sum or Euclidean norm. */
  readonly combiner?: "sum" | "mean" | "norm";
}

/**
 * Combines rows of a table. Each id has a weight and a place, one row of `indices`, in a sparse tensor of `shape`;
 * the rows of ids whose places differ only in the last coordinate are combined.
 */
export const sparseEmbeddingLookup = defineOperator(
  "sparseEmbeddingLookup",
  ["ids", "indices", "shape:ints", "weights", "table"],
  (trace, [ids, indices, shape, weights, table], { combiner = "sum" }: SparseEmbeddingOptions) => {
    if (!["sum", "mean", "norm"].includes(combiner)) throw invalidArgument(`there is no combiner "${combiner}"`);
    checkIds(trace, ids, table);
    const [[count], rank] = [ids.shape, Math.max(1, shape.length)];
    requireIntegers("the shape", shape, rank, 0);
    requireType("the indices", indices, "int32");
    requireShape("the indices", indices, [count, rank]);
    requireType("the weights", weights, "float32");
    requireShape("the weights", weights, [count]);
    requireType("the table", table, "float32");
    const [groups, rowShape] = [shape.slice(0, -1), table.shape.slice(1)];
    const width = elementCount(rowShape);
    const sums = newOperand({ dtype: "float32", shape: [...groups, ...rowShape] });
    const totals = newOperand({ dtype: "float32", shape: [...groups, ...rowShape.map(() => 1)] });
    const isOutside = (index: Value, position: Value): Value =>
      groups.reduce(
        (bad, size, axis) =>
          bad.or(
            position
              .rem(rank)
              .eq(axis)
              .and(index.lt(0).or(index.ge(size))),
          ),
        constant("bool", 0),
      );
    check(trace, indices, isOutside, { code: "IndexOutOfRange", message: `index {} is outside [${shape.join(", ")}]` });

    const { lanes } = trace.target;
    trace.kernel({
      name: "combineRows",
      inputs: [ids, indices, weights, table],
      outputs: [sums, totals],
      build(k, [rowIds, places, factors, rows, sum, total]) {
        k.loop(elementCount(sums.shape), (at) => sum.store(at, 0));
        k.loop(elementCount(groups), (at) => total.store(at, 0));
        k.loop(count, (entry) => {
          const group = offsetOf(
            groups.map((_, axis) => places.load(entry.mul(rank).add(axis))),
            stridesOf(groups),
          );
          const [weight, row] = [factors.load(entry), rowIds.load(entry).mul(width)];
          total.store(group, weight.mulAdd(combiner === "norm" ? weight : 1, total.load(group)));
          loopInPieces(k, width, lanes, (column, count) => {
            const at = group.mul(width).add(column);
            const added = rows.load(row.add(column), lanes, { count }).mulAdd(weight, sum.load(at, lanes, { count }));
            sum.store(at, added, { count });
          });
        });
      },
    });
    if (combiner === "sum") return sums;
    // A group with no ids stays 0.
    return map(trace, [sums, totals], sums, (sum, total) =>
      sum.eq(0).select(0, sum.div(combiner === "norm" ? total.sqrt() : total)),
    );
  },
  { options: ["combiner"] },
);
