import {
  constant,
  defineKernel,
  elementBytes,
  type Index,
  type Kernel,
  type KernelBuffer,
  type KernelBuilder,
  type Target,
  type Value,
  vector,
} from "@kernlet/kerngen";
import { elementOf, type Storage } from "./operand.ts";
import { type Formula, type KernelStep, type Mapping, type MapStep, mappingOf } from "./steps.ts";
import { reshapeView, simplestShape, type View } from "./views.ts";

/** A flat map is cut into tasks of about this many elements. */
const TASK_ELEMENTS = 4096;

/** The formula of a plain copy. */
export const identity: Formula = (value) => value;

/** The place at which a parameter of a kernel starts. */
export interface Binding {
  readonly storage: Storage;
  readonly byteOffset: number;
}

/** `sum(coordinates[i] * strides[i])`. */
export function offsetOf(coordinates: readonly Index[], strides: readonly number[]): Value {
  return coordinates.reduce<Value>(
    (sum, at, axis) => sum.add(typeof at === "number" ? at * strides[axis] : at.mul(strides[axis])),
    constant("i32", 0),
  );
}

/** Nests a loop for each size, and runs `body` with the coordinates. */
export function loopOver(k: KernelBuilder, sizes: readonly number[], body: (coordinates: Value[]) => void): void {
  const nest = (outer: Value[]): void => {
    if (outer.length === sizes.length) body(outer);
    else k.loop(sizes[outer.length], (index) => nest([...outer, index]));
  };
  nest([]);
}

/** The coordinates of a row-major position. */
export function coordinatesOf(position: Value, sizes: readonly number[]): Value[] {
  let rest = position;
  const coordinates: Value[] = [];
  for (let axis = sizes.length - 1; axis > 0; axis--) {
    const outer = rest.div(sizes[axis]);
    coordinates[axis] = sizes[axis] === 1 ? constant("i32", 0) : rest.sub(outer.mul(sizes[axis]));
    rest = outer;
  }
  if (sizes.length > 0) coordinates[0] = rest;
  return coordinates;
}

/** Covers `length` elements by a loop over pieces of `width`, and then one shorter piece for what is left. */
export function loopInPieces(
  k: KernelBuilder,
  length: number,
  width: number,
  body: (start: Value, count: number) => void,
): void {
  const whole = length - (length % width);
  k.loop({ to: whole, step: width }, (start) => body(start, width));
  if (whole < length) body(constant("i32", whole), length - whole);
}

/** Loads `count` elements that lie `stride` apart. A stride of 0 gives a scalar. */
function loadStrided(buffer: KernelBuffer, index: Value, stride: number, lanes: number, count: number): Value {
  if (stride === 0) return buffer.load(index);
  if (stride === 1) return buffer.load(index, lanes, { count });
  const scalars = Array.from({ length: count }, (_, lane) => buffer.load(index.add(lane * stride)));
  return vector(Array.from({ length: lanes }, (_, lane) => scalars[Math.min(lane, count - 1)]));
}

/** Applies a mapping to `count` positions along its last axis, from `coordinates` on. */
type Writer = (coordinates: readonly Index[], lanes: number, count: number, results?: readonly Value[]) => void;

function declareMapping(k: KernelBuilder, mapping: Mapping): Writer {
  const { sources, destination, formula } = mapping;
  // A saturating store is the cheaper one, so it also serves where nothing overflows.
  const saturate = mapping.overflow !== "wrap";
  const inputs = sources.map((view, i) => k.input(`source${i}`, view.element));
  const output = k.output("destination", destination.element);
  const innerStride = ({ strides }: View): number => strides[strides.length - 1];
  return (coordinates, lanes, count, results) => {
    const starts = sources.map((view) => offsetOf(coordinates, view.strides));
    const start = offsetOf(coordinates, destination.strides);
    if (!results && lanes > 1 && isRawCopy(mapping)) {
      output.store(start, inputs[0].load(starts[0], lanes, { count, as: output.element }), { count });
      return;
    }
    const values = Array.from({ length: Math.ceil(count / lanes) }, (_, v) => {
      const loaded = sources.map((view, i) => {
        const stride = innerStride(view);
        return loadStrided(
          inputs[i],
          starts[i].add(v * lanes * stride),
          stride,
          lanes,
          Math.min(lanes, count - v * lanes),
        );
      });
      return (results ? formula(results[v], ...loaded) : formula(...loaded)).splat(lanes);
    });
    const stride = innerStride(destination);
    if (stride === 1) output.store(start, values, { count, saturate });
    else {
      for (let i = 0; i < count; i++) {
        output.store(start.add(i * stride), values[Math.floor(i / lanes)].lane(i % lanes), { saturate });
      }
    }
  };
}

/** Whether a map moves runs of neighbouring elements unchanged, so that narrow ones need no widening. */
function isRawCopy({ formula, sources, destination }: Mapping): boolean {
  const isRun = ({ strides, element }: View): boolean => strides.at(-1) === 1 && element === destination.element;
  return formula === identity && destination.element !== "bool" && [...sources, destination].every(isRun);
}

function buildMap(k: KernelBuilder, given: Mapping, target: Target): void {
  const shape = simplestShape(given.shape, [...given.sources, given.destination]);
  const reshape = (view: View): View => reshapeView(view, given.shape, shape) as View;
  const mapping = { ...given, shape, sources: given.sources.map(reshape), destination: reshape(given.destination) };
  const write = declareMapping(k, mapping);

  const perRegister = target.lanes === 1 ? 1 : (4 * target.lanes) / elementBytes(mapping.destination.element);
  const length = shape[shape.length - 1];
  const arithmeticLanes = mapping.wide ? Math.ceil(target.lanes / 2) : target.lanes;
  const lanes = length === 1 ? 1 : isRawCopy(mapping) ? perRegister : arithmeticLanes;
  const width = mapping.wide ? lanes : Math.max(lanes, perRegister);
  const writeRun = (outer: readonly Value[], start: Index, runLength: number): void =>
    loopInPieces(k, runLength, width, (at, count) => write([...outer, at.add(start)], lanes, count));

  if (shape.length > 1) {
    k.parallel(shape[0], (task) => loopOver(k, shape.slice(1, -1), (middle) => writeRun([task, ...middle], 0, length)));
  } else {
    // Tasks are equally long, so the last one starts early and repeats a few elements.
    const tasks = Math.ceil(length / TASK_ELEMENTS);
    const size = tasks === 1 ? length : Math.ceil(length / tasks / width) * width;
    k.parallel(tasks, (task) => writeRun([], tasks === 1 ? 0 : task.mul(size).min(length - size), size));
  }
}

/** Where each parameter of a step's kernel starts. Offsets go here, so that steps which differ in them alone share code. */
export function bindingsOf(step: MapStep | KernelStep): Binding[] {
  const mapping = mappingOf(step);
  const operands = step.kind === "map" ? [] : [...step.inputs, ...step.outputs];
  const views = mapping ? [...mapping.sources, mapping.destination] : [];
  return [
    ...operands.map(({ storage }) => ({ storage, byteOffset: 0 })),
    ...views.map(({ storage, offset, element }) => ({ storage, byteOffset: offset * elementBytes(element) })),
  ];
}

/** Builds the kernel of a step. */
export function emitStep(step: MapStep | KernelStep, target: Target): Kernel {
  if (step.kind === "map") return defineKernel("map", (k) => buildMap(k, step.mapping, target));
  return defineKernel(step.name, (k) => {
    const buffers = [
      ...step.inputs.map((operand, i) => k.input(`input${i}`, elementOf(operand))),
      ...step.outputs.map((operand, i) => k.output(`output${i}`, elementOf(operand))),
    ];
    const write = step.epilogue && declareMapping(k, step.epilogue);
    step.build(k, buffers, (row, column, values, count) => write?.([row, column], values[0].lanes, count, values));
  });
}
