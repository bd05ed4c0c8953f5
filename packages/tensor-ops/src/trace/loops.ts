// Loops and index arithmetic over sizes, for the kernel that is being built. Open sizes reach it as one more parameter.
import { constant, type Index, type KernelBuffer, type KernelBuilder, type Target, type Value } from "@kernlet/kerngen";
import { isFixed, minus, pin, remainder, type Size, times } from "../sizes/arithmetic.ts";
import type { Sizes } from "../sizes/shapes.ts";

/** What the caller of a kernel must work out for each run. */
export interface Launch {
  /** Present if it has a parallel range of an open size. */
  tasks?: Size;
  /** The elements of its last parameter, if there are any. */
  readonly sizes: Size[];
}

interface Building {
  readonly k: KernelBuilder;
  readonly launch: Launch;
  readonly values: Value[];
  buffer?: KernelBuffer;
}

/** Building is synchronous, so that sizes can find their kernel just as values do. */
let building: Building | undefined;

/** Runs `build`, which must declare its parameters before it uses a size, and returns the sizes that it used. */
export function collectSizes(k: KernelBuilder, build: () => void): Launch {
  const outer = building;
  const launch: Launch = { sizes: [] };
  building = { k, launch, values: [] };
  try {
    build();
    return launch;
  } finally {
    building = outer;
  }
}

/** A size as the kernel sees it. A formula must not use this: it takes a size as an operand. */
export function indexOf(size: Size): Index {
  if (isFixed(size) || !building) return pin(size);
  const { k, launch, values } = building;
  building.buffer ??= k.input("sizes", "i32");
  if (!launch.sizes.includes(size)) values.push(building.buffer.uniform(launch.sizes.push(size) - 1));
  return values[launch.sizes.indexOf(size)];
}

/** An index as a value. */
export function asValue(index: Index): Value {
  return typeof index === "number" ? constant("i32", index) : index;
}

/** A size as a value. */
export function sizeValue(size: Size): Value {
  return asValue(indexOf(size));
}

/** The size of the kernel's parallel range, which its caller is then to launch. */
export function launched(tasks: Size): Index {
  if (building && !isFixed(tasks)) building.launch.tasks = tasks;
  return indexOf(tasks);
}

/** The kernel's range of independent tasks. */
export function parallel(k: KernelBuilder, tasks: Size, body: (task: Value) => void): void {
  k.parallel(launched(tasks), body);
}

/** `sum(coordinates[i] * strides[i])`. */
export function offsetOf(coordinates: readonly Index[], strides: Sizes): Value {
  return coordinates.reduce<Value>(
    (sum, at, axis) => {
      const stride = at === 0 ? 0 : indexOf(strides[axis]);
      if (typeof at !== "number") return sum.add(at.literal === undefined ? at.mul(stride) : asValue(stride).mul(at));
      return sum.add(typeof stride === "number" ? at * stride : stride.mul(at));
    },
    constant("i32", 0),
  );
}

/** Nests a loop for each size, and runs `body` with the coordinates. */
export function loopOver(k: KernelBuilder, sizes: Sizes, body: (coordinates: Value[]) => void): void {
  const nest = (outer: Value[]): void => {
    if (outer.length === sizes.length) body(outer);
    else k.loop(indexOf(sizes[outer.length]), (index) => nest([...outer, index]));
  };
  nest([]);
}

/** The coordinates of a row-major position. */
export function coordinatesOf(position: Value, sizes: Sizes): Value[] {
  let rest = position;
  const coordinates: Value[] = [];
  for (let axis = sizes.length - 1; axis > 0; axis--) {
    const size = indexOf(sizes[axis]);
    const outer = rest.div(size);
    coordinates[axis] = size === 1 ? constant("i32", 0) : rest.sub(outer.mul(size));
    rest = outer;
  }
  if (sizes.length > 0) coordinates[0] = rest;
  return coordinates;
}

/** The pieces in which to cover what a loop has left, where it is not known how much that is. */
function narrower(width: number): number {
  return width > 4 && width % 4 === 0 ? 4 : 1;
}

/** Covers `length` elements by a loop over pieces of `width`, and then by shorter pieces for what is left. */
export function loopInPieces(
  k: KernelBuilder,
  length: Size,
  width: number,
  body: (start: Value, count: number) => void,
  from: Size = 0,
): void {
  const rest = remainder(length, width);
  const whole = minus(length, rest);
  k.loop({ from: indexOf(from), to: indexOf(whole), step: width }, (start) => body(start, width));
  if (!isFixed(rest)) loopInPieces(k, length, narrower(width), body, whole);
  else if (rest > 0) body(sizeValue(whole), rest);
}

/** Covers a task's part of a row, as {@link loopInPieces} does. */
export type InPieces = (width: number, body: (start: Value, count: number) => void) => void;

/**
 * A task for each row of `length` elements, or on a GPU for each element.
 * @param rows Without it there is one row, and a CPU has no parallel range.
 */
export function parallelRows(
  k: KernelBuilder,
  target: Target,
  rows: Size | undefined,
  length: Size,
  body: (row: Value, inPieces: InPieces) => void,
): void {
  const whole = (row: Value): void => body(row, (width, each) => loopInPieces(k, length, width, each));
  if (target.isGpu) {
    parallel(k, times(rows ?? 1, length), (task) => {
      const [row, column] = coordinatesOf(task, [rows ?? 1, length]);
      body(row, (_, each) => each(column, 1));
    });
  } else if (rows === undefined) whole(asValue(0));
  else parallel(k, rows, whole);
}
