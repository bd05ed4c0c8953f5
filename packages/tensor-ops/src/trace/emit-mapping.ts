import {
  elementBytes,
  type Index,
  type KernelBuffer,
  type KernelBuilder,
  type Target,
  type Value,
  vector,
} from "@kernlet/kerngen";
import { isFixed, minus, quotientUp, remainder, type Size } from "../sizes/arithmetic.ts";
import { indexOf, loopInPieces, loopOver, offsetOf, parallel } from "./loops.ts";
import { identity, type Mapping } from "./steps.ts";
import { reshapeView, simplestShape, type View } from "./views.ts";

/** A flat map is cut into tasks of about this many elements. */
const TASK_ELEMENTS = 4096;

/** Loads `count` elements that lie `stride` apart. A stride of 0 gives a scalar. */
function loadStrided(buffer: KernelBuffer, index: Value, stride: Size, lanes: number, count: number): Value {
  if (stride === 0) return buffer.load(index);
  if (stride === 1) return buffer.load(index, lanes, { count });
  const scalars = Array.from({ length: count }, (_, lane) => buffer.load(index.add(offsetOf([lane], [stride]))));
  return vector(Array.from({ length: lanes }, (_, lane) => scalars[Math.min(lane, count - 1)]));
}

/** A fixed offset is in the parameter's address already. */
function placeIn({ strides, offset }: View, coordinates: readonly Index[]): Value {
  return offsetOf(coordinates, strides).add(isFixed(offset) ? 0 : indexOf(offset));
}

/** Applies a mapping to `count` positions along its last axis, from `coordinates` on. */
type Writer = (coordinates: readonly Index[], lanes: number, count: number, results?: readonly Value[]) => void;

/** Declares the parameters of a mapping. */
export function declareMapping(k: KernelBuilder, mapping: Mapping): Writer {
  const { sources, destination, formula } = mapping;
  // A saturating store is the cheaper one, so it also serves where nothing overflows.
  const saturate = mapping.overflow !== "wrap";
  const inputs = sources.map((view, i) => k.input(`source${i}`, view.element));
  const output = k.output("destination", destination.element);
  const innerStride = ({ strides }: View): Size => strides[strides.length - 1];
  return (coordinates, lanes, count, results) => {
    const starts = sources.map((view) => placeIn(view, coordinates));
    const start = placeIn(destination, coordinates);
    if (!results && lanes > 1 && isRawCopy(mapping)) {
      output.store(start, inputs[0].load(starts[0], lanes, { count, as: output.element }), { count });
      return;
    }
    const values = Array.from({ length: Math.ceil(count / lanes) }, (_, v) => {
      const loaded = sources.map((view, i) => {
        const stride = innerStride(view);
        return loadStrided(
          inputs[i],
          starts[i].add(offsetOf([v * lanes], [stride])),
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
        output.store(start.add(offsetOf([i], [stride])), values[Math.floor(i / lanes)].lane(i % lanes), { saturate });
      }
    }
  };
}

/** Whether a map moves runs of neighbouring elements unchanged, so that narrow ones need no widening. */
function isRawCopy({ formula, sources, destination }: Mapping): boolean {
  const isRun = ({ strides, element }: View): boolean => strides.at(-1) === 1 && element === destination.element;
  return formula === identity && destination.element !== "bool" && [...sources, destination].every(isRun);
}

/** Cuts a run of an open length into tasks. Only the last has anything left after its whole pieces. */
function spreadOpenRun(
  k: KernelBuilder,
  length: Size,
  width: number,
  body: (start: Value, count: number) => void,
): void {
  const rest = remainder(length, width);
  const whole = indexOf(minus(length, rest));
  parallel(k, quotientUp(length, TASK_ELEMENTS), (task) => {
    const from = task.mul(TASK_ELEMENTS);
    const to = from.add(TASK_ELEMENTS).min(indexOf(length));
    k.loop({ from, to: to.min(whole), step: width }, (start) => body(start, width));
    if (rest !== 0) k.loop({ from: whole, to }, (start) => body(start, 1));
  });
}

/** The same mapping over the fewest axes. */
export function simplestMapping(given: Mapping): Mapping {
  const shape = simplestShape(given.shape, [...given.sources, given.destination]);
  const reshape = (view: View): View => reshapeView(view, given.shape, shape) as View;
  return { ...given, shape, sources: given.sources.map(reshape), destination: reshape(given.destination) };
}

/** Writes the kernel of a map. */
export function buildMap(k: KernelBuilder, given: Mapping, target: Target): void {
  const mapping = simplestMapping(given);
  const { shape } = mapping;
  const write = declareMapping(k, mapping);

  const perRegister = target.lanes === 1 ? 1 : (4 * target.lanes) / elementBytes(mapping.destination.element);
  const length = shape[shape.length - 1];
  const arithmeticLanes = mapping.wide ? Math.ceil(target.lanes / 2) : target.lanes;
  const lanes = length === 1 ? 1 : isRawCopy(mapping) ? perRegister : arithmeticLanes;
  const width = mapping.wide ? lanes : Math.max(lanes, perRegister);
  const writeRun = (outer: readonly Value[], start: Index, runLength: Size): void =>
    loopInPieces(k, runLength, width, (at, count) => write([...outer, at.add(start)], lanes, count));

  if (shape.length > 1) {
    parallel(k, shape[0], (task) =>
      loopOver(k, shape.slice(1, -1), (middle) => writeRun([task, ...middle], 0, length)),
    );
  } else if (!isFixed(length)) {
    spreadOpenRun(k, length, width, (at, count) => write([at], lanes, count));
  } else {
    // Tasks are equally long, so the last one starts early and repeats a few elements.
    const tasks = Math.ceil(length / TASK_ELEMENTS);
    const size = tasks === 1 ? length : Math.ceil(length / tasks / width) * width;
    k.parallel(tasks, (task) => writeRun([], tasks === 1 ? 0 : task.mul(size).min(length - size), size));
  }
}
