import { elementBytes, type Value } from "@kernlet/kerngen";
import {
  bytesIn,
  countOf,
  identity,
  type Mapping,
  reshapeView,
  type Sizes,
  times,
  type View,
} from "@kernlet/tensor-ops/steps";

/** Keeps a fused kernel within the address registers of a CPU. */
const MOST_SOURCES = 8;

/** Whether a view visits all of its storage, in order. */
export function isWhole(view: View, shape: Sizes): boolean {
  const count = countOf(shape);
  const stride = reshapeView(view, shape, [count])?.strides[0];
  return view.offset === 0 && stride === 1 && times(count, elementBytes(view.element)) === bytesIn(view.storage);
}

function isSameView(a: View, b: View): boolean {
  return (
    a.storage === b.storage && a.element === b.element && a.offset === b.offset && `${a.strides}` === `${b.strides}`
  );
}

function onShape(mapping: Mapping, shape: Sizes): Mapping | undefined {
  const views = [mapping.destination, ...mapping.sources].map((view) => reshapeView(view, mapping.shape, shape));
  if (views.includes(undefined)) return undefined;
  const [destination, ...sources] = views as View[];
  return { ...mapping, shape, destination, sources };
}

/** What a mapping's result would be after a trip through its destination's memory. */
function asStored(value: Value, { destination: { element }, overflow }: Mapping): Value {
  const bits = 8 * elementBytes(element);
  if (element === "bool" || bits >= 32 || overflow === "none") return value;
  const least = element[0] === "u" ? 0 : -(2 ** (bits - 1));
  if (overflow === "clamp") return value.max(least).min(least + 2 ** bits - 1);
  return least ? value.shl(32 - bits).shr(32 - bits) : value.and(2 ** bits - 1);
}

/**
 * One mapping that does `first` and then `second`, if `second` reads each of the first's results just where it is made.
 * @param isEpilogue Whether `first` follows a kernel, so that its shape and lanes are fixed and its formula takes the kernel's result.
 */
export function compose(first: Mapping, second: Mapping, isEpilogue: boolean): Mapping | undefined {
  const { storage, element } = first.destination;
  const isLink = (view: View): boolean => view.storage === storage;
  const isAligned = (view: View): boolean => view.element === element && isWhole(view, second.shape);
  if (!isWhole(first.destination, first.shape) || !second.sources.filter(isLink).every(isAligned)) return undefined;
  if (isEpilogue && second.wide && !first.wide) return undefined;

  const moved = onShape(second, first.shape);
  const [a, b] = moved ? [first, moved] : [isEpilogue ? undefined : onShape(first, second.shape), second];
  if (!a) return undefined;
  const all = [...a.sources, ...b.sources.filter((view) => !isLink(view))];
  const sources = all.filter((view, i) => all.findIndex((other) => isSameView(view, other)) === i);
  if (sources.length > MOST_SOURCES) return undefined;

  const merged = { shape: a.shape, sources, destination: b.destination, wide: a.wide || b.wide };
  if (b.formula === identity && b.destination.element === element && sources.length === a.sources.length) {
    return { ...merged, formula: a.formula, overflow: a.overflow };
  }
  const positionOf = (view: View): number =>
    (isEpilogue ? 1 : 0) + sources.findIndex((other) => isSameView(view, other));
  const firstPositions = [...(isEpilogue ? [0] : []), ...a.sources.map(positionOf)];
  const secondPositions = b.sources.map((view) => (isLink(view) ? -1 : positionOf(view)));
  const formula = (...values: Value[]): Value => {
    const link = asStored(a.formula(...firstPositions.map((position) => values[position])), a);
    return b.formula(...secondPositions.map((position) => (position < 0 ? link : values[position])));
  };
  return { ...merged, formula, overflow: b.overflow };
}
