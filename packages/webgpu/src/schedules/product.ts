// Matrix products whose left rows are strided patterns in a tensor. A convolution is one, and reads its windows in place.
import { constant, type KernelBuffer, type KernelBuilder, type Value, vector } from "@kernlet/kerngen";
import {
  type Axis,
  coordinatesOf,
  offsetOf,
  planned,
  quotient,
  sizesOf,
  sizeValue,
  stridesIn,
} from "@kernlet/tensor-ops/scheduling";
import {
  countOf,
  indexOf,
  isFixed,
  type Operand,
  type Sink,
  type Size,
  type Sizes,
  type Slide,
  type Trace,
} from "@kernlet/tensor-ops/steps";
import { typeInfo } from "@kernlet/tensor-types";
import { byWholeRows, type ResultAxis, type Tile, type Tiling, tilingFor, writeTiles } from "./tiles.ts";
import { produceOnGpu, type Staging } from "./traits.ts";
import { lanesFitting, listOf } from "./vectors.ts";
import type { Right } from "./weights.ts";

/** An axis of the left operand's rows. With a slide, `size` counts windows, and `stride` is that of the input. */
export interface RowAxis extends Axis {
  readonly slide?: Slide;
}

/** Where the left operand's elements lie. */
export interface Left {
  readonly offset: Size;
  readonly rows: readonly RowAxis[];
  readonly channels: Size;
  readonly channelStride: Size;
  readonly zeroPoint: number;
}

/** An axis of a stack of products, and how far each operand moves along it. */
export interface StackAxis extends ResultAxis {
  readonly left: Size;
  readonly right: Size;
}

/** A stack of products, with float32 sums of floats and int32 sums of integers. */
export interface Product {
  readonly operands: readonly [left: Operand, right: Operand, bias: Operand | undefined];
  readonly left: Left;
  readonly right: Right;
  readonly stack: readonly StackAxis[];
  readonly columns: Size;
  /** The result, as a tensor and as a matrix. */
  readonly shape: Sizes;
  readonly matrix: readonly [rows: Size, columns: Size];
}

interface Plan extends Pick<Product, "left" | "right" | "stack"> {
  readonly tiling: Tiling;
  /** The channels of a step. */
  readonly unit: number;
  readonly hasBias: boolean;
}

/** Where one row's channels start for some taps, and whether those lie inside the input. */
interface Run {
  readonly start: Value;
  readonly isInside?: Value;
}

function runOf({ rows }: Left, origin: Value, row: Value): (taps: readonly Value[]) => Run {
  const coordinates = coordinatesOf(row, sizesOf(rows));
  return (taps) => {
    let [next, isInside]: [number, Value | undefined] = [0, undefined];
    const places = rows.map(({ slide }, axis) => {
      if (!slide) return coordinates[axis];
      const at = coordinates[axis].mul(slide.stride).sub(indexOf(slide.before)).add(taps[next++].mul(slide.dilation));
      if (slide.before === 0 && slide.after === 0) return at;
      const own = at.ge(0).and(at.lt(indexOf(slide.input)));
      isInside = isInside?.and(own) ?? own;
      return own.select(at, 0);
    });
    return { start: origin.add(offsetOf(places, stridesIn(rows))), isInside };
  };
}

/** Reads a tile's columns in one row of the right operand. */
function weightReader(buffer: KernelBuffer, { right, stack, tiling }: Plan, tile: Tile): (row: Value) => Value {
  const { lanes, columns } = tiling;
  const origin = offsetOf(
    tile.stack,
    stack.map((axis) => axis.right),
  ).add(indexOf(right.offset));
  const source = right.isHalf ? buffer.as("f16") : buffer;
  const apart = (lane: number): Value =>
    offsetOf([tile.column.add(lane).min(sizeValue(columns).sub(1))], [right.columnStride]);
  const offsets = right.hasVectors ? [] : listOf(lanes, apart);
  return (row) => {
    const start = origin.add(offsetOf([row], [right.rowStride]));
    const weights = right.hasVectors
      ? source.load(start.add(tile.column), lanes)
      : vector(offsets.map((offset) => source.load(start.add(offset))));
    return right.zeroPoint ? weights.sub(right.zeroPoint) : weights;
  };
}

/** Adds the products of a step's channels to a row's sum. Those of float16 are added up in float16 first. */
function accumulate(total: Value, channels: Value, weights: readonly Value[]): Value {
  const factors = channels.to(weights[0].element);
  const addTo = (first: Value, from: number): Value =>
    weights.slice(from).reduce((sum, own, i) => own.mulAdd(factors.lane(from + i), sum), first);
  if (factors === channels) return addTo(total, 0);
  return total.add(addTo(weights[0].mul(factors.lane(0)), 1).to("f32"));
}

function writeProduct(k: KernelBuilder, [input, weights, bias]: readonly KernelBuffer[], sink: Sink, plan: Plan): void {
  const { left, unit, tiling } = plan;
  const windows = left.rows.flatMap(({ slide }) => slide?.taps ?? []);
  const sum = (tile: Tile): ReturnType<KernelBuilder["variable"]>[] => {
    const origin = offsetOf(
      tile.stack,
      plan.stack.map((axis) => axis.left),
    ).add(indexOf(left.offset));
    const runsOf = tile.rows.map((row) => runOf(left, origin, row));
    const weightsIn = weightReader(weights, plan, tile);
    const totals = tile.rows.map(() => k.variable(constant(input.wideElement, 0, tiling.lanes)));
    k.loop(
      windows.reduce((count, taps) => count * taps, 1),
      (tap) => {
        const taps = coordinatesOf(tap, windows);
        const runs = runsOf.map((own) => own(taps));
        tile.eachStep(quotient(left.channels, unit), (step) => {
          const channel = step.mul(unit);
          const own = listOf(unit, (i) => weightsIn(offsetOf([tap], [left.channels]).add(channel).add(i)));
          for (const [row, { start, isInside }] of runs.entries()) {
            const stored = input.load(start.add(offsetOf([channel], [left.channelStride])), unit);
            const channels = stored.element === "i32" ? stored.sub(left.zeroPoint) : stored;
            totals[row].set(accumulate(totals[row].get(), isInside?.select(channels, 0) ?? channels, own));
          }
        });
      },
    );
    return totals;
  };
  // The lanes beyond the last column are never stored, so they may read anything that is there.
  const lastColumn = plan.stack.reduce(
    (last, { size, column }) => last.add(sizeValue(size).sub(1).mul(indexOf(column))),
    sizeValue(tiling.columns).sub(1),
  );
  const biasAt = (column: Value): Value =>
    lanesFitting([tiling.columns]) === tiling.lanes
      ? bias.load(column, tiling.lanes)
      : vector(listOf(tiling.lanes, (lane) => bias.load(column.add(lane).min(lastColumn))));
  writeTiles(k, sink, tiling, sum, plan.hasBias ? (total, column) => total.add(biasAt(column)) : undefined);
}

/** The channels that a step can read at once. */
export function unitOf({ offset, rows, channels, channelStride }: Left, stack: readonly StackAxis[] = []): number {
  return channelStride === 1
    ? lanesFitting([offset, channels, ...stridesIn(rows), ...stack.map(({ left }) => left)])
    : 1;
}

/** A product of whole, dense rows can take them straight from the kernel that makes them. */
function stagingOf(plan: Plan, { dtype }: Operand): Staging | undefined {
  const { offset, rows, channels, channelStride } = plan.left;
  const [{ size, stride, slide }] = rows;
  const isDense =
    offset === 0 && channelStride === 1 && rows.length === 1 && !slide && (stride === channels || size === 1);
  if (!isDense || !isFixed(channels) || channels === 0 || plan.unit === 1) return undefined;
  const whole = byWholeRows(plan.tiling, channels / plan.unit, channels * typeInfo(dtype).bytes);
  const result = dtype === "float32" ? "f32" : "i32";
  return whole && { reach: whole[1] * channels, ...planned(result, writeProduct, { ...plan, tiling: whole[0] }) };
}

/** Adds the kernel of a product. */
export function multiply(trace: Trace, { operands, left, right, stack, columns, shape, matrix }: Product): Operand {
  const [input, , bias] = operands;
  const unit = unitOf(left, stack);
  const tiling = tilingFor(stack, countOf(sizesOf(left.rows)), columns, quotient(left.channels, unit));
  const plan: Plan = { left, right, stack, tiling, unit, hasBias: bias !== undefined };
  const isFloat = input.dtype === "float32";
  const kernel = {
    name: "matmul",
    inputs: operands.filter((operand) => operand !== undefined),
    multiplyAdds: countOf([...shape, left.channels, ...left.rows.map(({ slide }) => slide?.taps ?? 1)]),
    ...planned(isFloat ? "f32" : "i32", writeProduct, plan),
  };
  const type = { dtype: isFloat ? "float32" : "int32", shape } as const;
  return produceOnGpu(trace, type, matrix, kernel, { staging: stagingOf(plan, input) });
}
