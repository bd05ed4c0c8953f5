import type { Element } from "@kernlet/kerngen";
import { exactQuotient, type Size, times } from "../sizes/arithmetic.ts";
import { denseStrides, repeatingStrides, type Sizes } from "../sizes/shapes.ts";
import { elementOf, type Operand, type Storage, type Strided } from "./operand.ts";

/** Where each position of some shape lies in a storage: at `offset + sum(coordinate * stride)` elements. */
export interface View {
  readonly storage: Storage;
  readonly element: Element;
  readonly offset: Size;
  readonly strides: Sizes;
}

/** A dimension to loop over. */
export interface Axis {
  readonly size: Size;
  readonly stride: Size;
}

/** A view of an operand: by default all of it, in order. */
export function viewOf(operand: Operand, strides: Sizes = denseStrides(operand.shape), offset: Size = 0): View {
  return { storage: operand.storage, element: elementOf(operand), offset, strides };
}

/** A view that repeats an operand to fill `shape`. Of a slice or a transpose that keeps its runs, it shows the original. */
export function broadcastView(operand: Operand, shape: Sizes): View {
  const repeating = repeatingStrides(operand.shape, shape);
  const { source, strides, offset } = operand.storage.origin ? stridedOf(operand) : denseOf(operand);
  const last = operand.shape.findLastIndex((size) => size !== 1);
  if (source === operand || (last >= 0 && strides[last] !== 1)) return viewOf(operand, repeating);
  const added = shape.length - strides.length;
  return viewOf(
    source,
    repeating.map((stride, axis) => stride && strides[axis - added]),
    offset,
  );
}

/** Pairs sizes with strides. */
export function axesOf(shape: Sizes, strides: Sizes = denseStrides(shape)): Axis[] {
  return shape.map((size, axis) => ({ size, stride: strides[axis] }));
}

export function sizesOf(axes: readonly Pick<Axis, "size">[]): Size[] {
  return axes.map(({ size }) => size);
}

export function stridesIn(axes: readonly Axis[]): Size[] {
  return axes.map(({ stride }) => stride);
}

/** The fewest axes that visit the same positions in the same order. There is at least one. */
export function mergeAxes(axes: readonly Axis[]): Axis[] {
  const merged: Axis[] = [];
  for (const { size, stride } of axes) {
    if (size === 1) continue;
    const outer = merged.at(-1);
    if (outer?.stride === times(size, stride)) merged[merged.length - 1] = { size: times(outer.size, size), stride };
    else merged.push({ size, stride });
  }
  return merged.length > 0 ? merged : [{ size: 1, stride: 1 }];
}

/** For each axis of a shape `to` with as many elements as `from`, the axes of a view that it runs over, if they fit. */
function regroup(strides: Sizes, from: Sizes, to: Sizes): Axis[][] | undefined {
  const axes = mergeAxes(axesOf(from, strides));
  const groups: Axis[][] = to.map(() => []);
  let rest: Axis = { size: 1, stride: 1 };
  for (let axis = to.length - 1; axis >= 0; axis--) {
    for (let wanted: Size | undefined = to[axis]; ; rest = { ...rest, size: 1 }) {
      if (rest.size === 1) rest = axes.pop() ?? rest;
      const size = exactQuotient(rest.size, wanted);
      groups[axis].unshift(size === undefined ? rest : { size: wanted, stride: rest.stride });
      if (size !== undefined) {
        rest = { size, stride: times(rest.stride, wanted) };
        break;
      }
      wanted = axes.length > 0 ? exactQuotient(wanted, rest.size) : undefined;
      if (wanted === undefined) return undefined;
    }
  }
  return groups;
}

/** The same view for a shape `to` with as many elements as `from`, if strides can express it. */
export function reshapeView<V extends Pick<View, "strides">>(view: V, from: Sizes, to: Sizes): V | undefined {
  const groups = regroup(view.strides, from, to);
  return groups?.every(({ length }) => length === 1)
    ? { ...view, strides: groups.map(([axis]) => axis.stride) }
    : undefined;
}

/** Where an operand's elements lie: in the tensor that it is a copy of, if strides can express that, or in its own storage. */
export function stridedOf(operand: Operand): Strided {
  const { shape, storage } = operand;
  const { origin } = storage;
  const original = origin?.source.dtype === operand.dtype && reshapeView(origin, origin.shape, shape);
  return original ? { ...original, shape } : denseOf(operand);
}

/** For a copy, the axes of its original that each of its own runs over, if they fit. */
export function groupsOf({ dtype, shape, storage: { origin } }: Operand): Axis[][] | undefined {
  return origin?.source.dtype === dtype ? regroup(origin.strides, origin.shape, shape) : undefined;
}

/** An operand in its own storage. */
export function denseOf(operand: Operand): Strided {
  return { source: operand, shape: operand.shape, strides: denseStrides(operand.shape), offset: 0 };
}

/** The shape with the fewest axes, but at least one, on which all of `views` can be expressed. */
export function simplestShape(shape: Sizes, views: readonly View[]): Sizes {
  const sizes: Size[] = [];
  let outer = -1;
  shape.forEach((size, axis) => {
    if (size === 1) return;
    if (outer >= 0 && views.every(({ strides }) => strides[outer] === times(size, strides[axis]))) {
      sizes.push(times(sizes.pop() as Size, size));
    } else sizes.push(size);
    outer = axis;
  });
  return sizes.length > 0 ? sizes : [1];
}
