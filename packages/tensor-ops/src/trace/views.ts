import type { Element } from "@kernlet/kerngen";
import { broadcastStrides, type Shape, stridesOf } from "@kernlet/tensor-types";
import { elementOf, type Operand, type Storage } from "./operand.ts";

/** Where each position of some shape lies in a storage: at `offset + sum(coordinate * stride)` elements. */
export interface View {
  readonly storage: Storage;
  readonly element: Element;
  readonly offset: number;
  readonly strides: readonly number[];
}

/** A dimension to loop over. */
export interface Axis {
  readonly size: number;
  readonly stride: number;
}

/** A view of an operand: by default all of it, in order. */
export function viewOf(operand: Operand, strides: readonly number[] = stridesOf(operand.shape), offset = 0): View {
  return { storage: operand.storage, element: elementOf(operand), offset, strides };
}

/** A view that repeats an operand to fill `shape`. */
export function broadcastView(operand: Operand, shape: Shape): View {
  return viewOf(operand, broadcastStrides(operand.shape, shape));
}

/** Pairs sizes with strides. */
export function axesOf(shape: Shape, strides: readonly number[] = stridesOf(shape)): Axis[] {
  return shape.map((size, axis) => ({ size, stride: strides[axis] }));
}

/** The fewest axes that visit the same positions in the same order. There is at least one. */
export function mergeAxes(axes: readonly Axis[]): Axis[] {
  const merged: Axis[] = [];
  for (const { size, stride } of axes) {
    if (size === 1) continue;
    const outer = merged.at(-1);
    if (outer?.stride === size * stride) merged[merged.length - 1] = { size: outer.size * size, stride };
    else merged.push({ size, stride });
  }
  return merged.length > 0 ? merged : [{ size: 1, stride: 1 }];
}

/** The same view for a shape `to` with as many elements as `from`, if strides can express it. */
export function reshapeView(view: View, from: Shape, to: Shape): View | undefined {
  const axes = mergeAxes(axesOf(from, view.strides));
  const strides = to.map(() => 0);
  let rest: Axis = { size: 1, stride: 1 };
  for (let axis = to.length - 1; axis >= 0; axis--) {
    if (rest.size === 1) rest = axes.pop() ?? rest;
    if (rest.size % to[axis] !== 0) return undefined;
    strides[axis] = rest.stride;
    rest = { size: rest.size / to[axis], stride: rest.stride * to[axis] };
  }
  return { ...view, strides };
}

/** The shape with the fewest axes, but at least one, on which all of `views` can be expressed. */
export function simplestShape(shape: Shape, views: readonly View[]): Shape {
  const sizes: number[] = [];
  let outer = -1;
  shape.forEach((size, axis) => {
    if (size === 1) return;
    if (outer >= 0 && views.every(({ strides }) => strides[outer] === size * strides[axis])) {
      sizes[sizes.length - 1] *= size;
    } else sizes.push(size);
    outer = axis;
  });
  return sizes.length > 0 ? sizes : [1];
}
