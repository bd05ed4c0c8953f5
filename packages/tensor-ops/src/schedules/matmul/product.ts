import type { Target } from "@kernlet/kerngen";
import { typeInfo } from "@kernlet/tensor-types";
import { map, planned, produce } from "../../layout/map.ts";
import type { Edges } from "../../layout/pad.ts";
import { permute } from "../../layout/permute.ts";
import {
  isFixed,
  minus,
  plus,
  quotient,
  quotientUp,
  remainder,
  type Size,
  times,
  usualOf,
} from "../../sizes/arithmetic.ts";
import { countOf, type Sizes } from "../../sizes/shapes.ts";
import { isConstant, type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { type Axis, mergeAxes, sizesOf, stridesIn } from "../../trace/views.ts";
import { alongDepth, arithmeticFor } from "./arithmetic.ts";
import { chooseTile } from "./tiles.ts";
import { type Batch, type Plan, writeProduct } from "./walk-tiles.ts";
import { type Matrices, packPanels } from "./weights.ts";
import { withoutZeroBlocks, zeroShare } from "./zero-blocks.ts";

/**
 * Matrix products whose left rows are strided patterns in a tensor. A convolution is one: its rows are the output's
 * pixels and its depth is the window.
 */
export interface Product {
  readonly left: Operand;
  /** Where each row starts, from `offset` on. */
  readonly rows: readonly Axis[];
  readonly offset?: Size;
  /** Where a row's elements lie from its start: the taps, then their channels rounded up to whole groups. */
  readonly depth: readonly Axis[];
  readonly right: Matrices;
  /** Makes the stack of matrices to multiply by out of the packed ones. */
  transformRight?(packed: Operand): Operand;
  /** The first value of each column's sum. */
  readonly bias?: Operand;
  readonly batches: readonly Batch[];
  readonly shape: Sizes;
}

/** Weights up to this size stay in a core's second cache while all rows pass. */
const CACHED_BYTES = 2 ** 18;

/** Adding up a vector's lanes takes about as long as so many multiply-adds. */
const SUMMING_STEPS = 8;

/** The lanes to run along the depth, if there are too few columns to fill a vector and the depth can fill one instead. */
function depthLanes(
  { lanes, isNative }: Target,
  { left, right, rows, batches, offset = 0 }: Product,
): number | undefined {
  const { columns, channels, taps } = right;
  if (left.dtype !== "float32" || !isFixed(columns)) return undefined;
  const starts = [channels, offset, ...stridesIn(rows), ...batches.map((batch) => batch.left)];
  const found = (isNative ? [16, 8, 4] : [4]).find(
    (own) => own <= lanes && starts.every((start) => remainder(start, own) === 0),
  );
  const depth = usualOf(channels) * taps;
  const pays = columns <= 2 || (isNative && found && columns * (depth / found + SUMMING_STEPS) < 0.8 * depth);
  return pays ? found : undefined;
}

/** Cuts a product into tiles, and packs its right operand for them. Gives the plan, and the operands after the left one. */
export function planProduct(trace: Trace, product: Product): [plan: Plan, operands: Operand[]] {
  const { target } = trace;
  const { left, right, bias, offset = 0 } = product;
  const { columns } = right;
  const narrow = depthLanes(target, product);
  const arithmetic = narrow ? alongDepth(target, narrow) : arithmeticFor(target, left);
  const { group } = arithmetic;
  const inGroups = ({ size, stride }: Axis): Axis => ({ size, stride: quotient(stride, group) });
  const rows = mergeAxes(product.rows).map(inGroups);
  const depth = mergeAxes(product.depth).map((axis, i, all) =>
    i === all.length - 1 ? { ...axis, size: quotient(axis.size, group) } : inGroups(axis),
  );
  const tile = chooseTile(
    narrow ? { ...target, lanes: 1 } : target,
    rows[rows.length - 1].size,
    columns,
    arithmetic.temporaries,
  );
  const batches = product.batches.map((batch) => ({ ...batch, left: quotient(batch.left, group) }));

  const panels = packPanels(trace, right, tile.panelColumns, group);
  const dense = product.transformRight?.(panels) ?? panels;
  const isOneMatrix = countOf(sizesOf(right.stack)) === 1 && right.taps === 1;
  const maySkip = tile.panels === 1 && isOneMatrix && isConstant(dense) && zeroShare(right.operand) > 0.5;
  const [packed = dense, table] = maySkip ? withoutZeroBlocks(dense, tile.panelColumns * group) : [];
  // The operand that the inner loop walks again and again should be the smaller one, to stay in cache.
  const [rowBytes, columnBytes] = [countOf(sizesOf(rows)), columns].map(
    (size, i) => usualOf(size) * typeInfo([left, packed][i].dtype).bytes,
  );
  const layout = {
    batches,
    offset: quotient(offset, group),
    rows,
    depth,
    columns,
    rowsOutside:
      rowBytes >= columnBytes &&
      !(target.isNative && columnBytes * usualOf(right.channels) * right.taps > CACHED_BYTES),
    streamsPanels: target.isNative,
  };
  return [
    { arithmetic, tile, ...layout, hasTable: table !== undefined, hasBias: bias !== undefined },
    [packed, table, bias].filter((operand) => operand !== undefined),
  ];
}

function multiplyTiles(trace: Trace, product: Product): Operand {
  const { left, right, batches, shape } = product;
  const [plan, operands] = planProduct(trace, product);
  const dtype = plan.arithmetic.sumType;
  const columns = batches.reduce((sum, { size, column }) => plus(sum, times(minus(size, 1), column)), right.columns);
  return produce(trace, { dtype, shape }, [columns && quotient(countOf(shape), columns), columns], {
    name: "matmul",
    inputs: [left, ...operands],
    multiplyAdds: countOf([...shape, right.taps, right.channels]),
    ...planned(dtype === "float32" ? "f32" : "i32", writeProduct, plan),
  });
}

/**
 * A few rows against a matrix that comes anew with each run, as the transpose of the opposite product. That reads the
 * matrix in place and packs the rows, where packing the matrix would take longer than multiplying.
 */
function multiplySwapped(trace: Trace, product: Product): Operand | undefined {
  const { left, right, bias, batches, shape, offset = 0 } = product;
  const { operand, stack, taps, channels, columns } = right;
  const [{ size: rows, stride }, ...others] = mergeAxes(product.rows);
  const isPlain =
    right.rowStride === 1 && countOf([...sizesOf(stack), taps]) === 1 && batches.length + others.length === 0;
  if (left.dtype !== "float32" || !isPlain || isConstant(operand) || !isFixed(rows) || rows === 0) return undefined;
  const [depth, width] = [channels, columns].map(usualOf);
  if (4 * rows * (depth + width) >= depth * width) return undefined;
  const turned = multiplyTiles(trace, {
    left: operand,
    offset: right.offset,
    rows: [{ size: columns, stride: right.columnStride }],
    depth: [{ size: channels, stride: 1 }],
    right: { ...right, operand: left, offset, columns: rows, columnStride: stride },
    batches: [],
    shape: [columns, rows],
  });
  const sums = reshaped(permute(trace, turned, [1, 0]), shape);
  return bias ? map(trace, [sums, bias], sums, (sum, first) => sum.add(first)) : sums;
}

/** Adds the kernels of a {@link Product}: float32 from float32, and int32 from integers. */
export function multiply(trace: Trace, product: Product): Operand {
  return multiplySwapped(trace, product) ?? multiplyTiles(trace, product);
}

/** The zeros to add to a depth so that the product's arithmetic can take it in whole groups. */
export function depthEdges(trace: Trace, left: Operand, depth: Size): Edges {
  const { group } = arithmeticFor(trace.target, left);
  return [0, minus(times(quotientUp(depth, group), group), depth)];
}
