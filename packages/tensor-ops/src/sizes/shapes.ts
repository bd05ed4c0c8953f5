// What tensor-types does for shapes of numbers, for those that may hold open sizes.
import { broadcastStrides, formatShape, KernletError, type Shape, type TensorType } from "@kernlet/tensor-types";
import { equal, exampleOf, isFixed, pin, plus, type Size, times } from "./arithmetic.ts";

/** A shape whose sizes may be open. */
export type Sizes = readonly Size[];

/** A tensor's type whose sizes may be open. */
export interface OpenType<S extends Size = Size> extends Omit<TensorType, "shape"> {
  readonly shape: readonly S[];
}

export function allFixed(sizes: Sizes): sizes is Shape {
  return sizes.every(isFixed);
}

/** Sizes as numbers. See {@link pin}. */
export function pinAll(sizes: Sizes): number[] {
  return sizes.map(pin);
}

/** A type or an operand with numbers for sizes. See {@link pin}. */
export function pinned<T extends OpenType>(type: T): Omit<T, "shape"> & TensorType {
  for (const size of type.shape) pin(size);
  return type as T & TensorType;
}

/** A type as it is in the run that is being compiled for. */
export function exampleType({ dtype, shape, quantization }: OpenType): TensorType {
  return { dtype, shape: allFixed(shape) ? shape : shape.map(exampleOf), ...(quantization && { quantization }) };
}

/** A shape as messages show it. */
export function showShape(sizes: Sizes): string {
  return formatShape(sizes.map(exampleOf));
}

/** The product of some sizes. */
export function countOf(sizes: Sizes): Size {
  return sizes.includes(0) ? 0 : sizes.reduce(times, 1);
}

/** `sum(coordinates[i] * strides[i])`. */
export function positionOf(coordinates: Sizes, strides: Sizes): Size {
  return coordinates.reduce<Size>((sum, at, axis) => plus(sum, times(at, strides[axis])), 0);
}

/** The strides of a row-major tensor. */
export function denseStrides(shape: Sizes): Size[] {
  const strides: Size[] = shape.map(() => 1);
  for (let axis = shape.length - 2; axis >= 0; axis--) strides[axis] = times(strides[axis + 1], shape[axis + 1]);
  return strides;
}

export function equalShapes(a: Sizes, b: Sizes): boolean {
  return a.length === b.length && a.every((size, axis) => equal(size, b[axis]));
}

/** The shape that all of `shapes` broadcast to. */
export function broadcast(...shapes: readonly Sizes[]): Size[] {
  const result = new Array<Size>(Math.max(0, ...shapes.map((shape) => shape.length))).fill(1);
  for (const shape of shapes) {
    shape.forEach((size, ownAxis) => {
      const axis = result.length - shape.length + ownAxis;
      if (result[axis] === 1) result[axis] = size;
      else if (size !== 1 && !equal(size, result[axis])) {
        // An open size that is 1 just now must be a number to be repeated.
        pinAll([size, result[axis]]);
        throw new KernletError("InvalidShape", `cannot broadcast ${shapes.map(showShape).join(" with ")}`);
      } else if (size !== 1 && isFixed(size)) result[axis] = size;
    });
  }
  return result;
}

/** Strides that read a dense tensor of shape `from` as if it had shape `to`: 0 along every repeated axis. */
export function repeatingStrides(from: Sizes, to: Sizes): Size[] {
  const added = to.length - from.length;
  if (added < 0 || from.some((size, axis) => size !== 1 && !equal(size, to[axis + added]))) {
    return broadcastStrides(pinAll(from), pinAll(to));
  }
  const strides = denseStrides(from);
  return to.map((_, axis) => (axis < added || from[axis - added] === 1 ? 0 : strides[axis - added]));
}
