import { KernletError } from "./errors.ts";

/** The size of each axis, outermost first. A scalar's shape is `[]`. */
export type Shape = readonly number[];

/** A shape as messages show it: `[1, 224, 224, 3]`. */
export function formatShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

/**
 * Returns `shape` if it is an array of whole numbers, none negative.
 * @throws `InvalidShape` otherwise.
 */
export function checkShape(shape: unknown): Shape {
  // Unlike `every`, `findIndex` visits the holes of a sparse array.
  if (Array.isArray(shape) && shape.findIndex((size) => !Number.isSafeInteger(size) || size < 0) < 0) return shape;
  const show = (size: unknown): unknown => (typeof size === "number" ? size : typeof size);
  const shown = Array.isArray(shape) ? `[${Array.from(shape, show).join(", ")}]` : typeof shape;
  throw new KernletError("InvalidShape", `a shape is an array of sizes of 0 or more, got ${shown}`);
}

/** The number of elements in a tensor of this shape. */
export function elementCount(shape: Shape): number {
  return shape.includes(0) ? 0 : shape.reduce((count, size) => count * size, 1);
}

/** Whether two shapes have the same rank and sizes. */
export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((size, axis) => size === b[axis]);
}

/** For each axis, how many elements lie between neighbours along it in row-major order. */
export function stridesOf(shape: Shape): number[] {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 2; axis >= 0; axis--) strides[axis] = strides[axis + 1] * shape[axis + 1];
  return strides;
}

/**
 * Turns an axis that may count from the end into one from 0 to `rank - 1`.
 * @throws `InvalidAxis` if there is no such axis.
 */
export function normalizeAxis(axis: number, rank: number): number {
  if (!Number.isInteger(axis) || axis < -rank || axis >= rank) {
    throw new KernletError("InvalidAxis", `axis ${axis} does not exist at rank ${rank}`);
  }
  return axis < 0 ? axis + rank : axis;
}

/**
 * The shape that all of `shapes` broadcast to, by NumPy's rules.
 * @throws `InvalidShape` if they disagree.
 */
export function broadcastShapes(...shapes: readonly Shape[]): Shape {
  const result = new Array<number>(Math.max(0, ...shapes.map((shape) => shape.length))).fill(1);
  for (const shape of shapes) {
    shape.forEach((size, ownAxis) => {
      const axis = result.length - shape.length + ownAxis;
      if (result[axis] === 1) result[axis] = size;
      else if (size !== 1 && size !== result[axis]) {
        throw new KernletError("InvalidShape", `cannot broadcast ${shapes.map(formatShape).join(" with ")}`);
      }
    });
  }
  return result;
}

/**
 * Strides that read a tensor of shape `from` as if it had shape `to`: 0 along every repeated axis.
 * @throws `InvalidShape` if `from` does not broadcast to `to`.
 */
export function broadcastStrides(from: Shape, to: Shape): number[] {
  const added = to.length - from.length;
  if (added < 0 || from.some((size, axis) => size !== 1 && size !== to[axis + added])) {
    throw new KernletError("InvalidShape", `cannot broadcast ${formatShape(from)} to ${formatShape(to)}`);
  }
  const strides = stridesOf(from);
  return to.map((_, axis) => (axis < added || from[axis - added] === 1 ? 0 : strides[axis - added]));
}
