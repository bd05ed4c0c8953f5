import { type Tensor, zeros } from "@kernlet/tensor-types";
import { allFixed } from "../sizes/shapes.ts";
import { elementOf, type FixedOperand, retype, type Storage } from "./operand.ts";
import { identity, type MapStep, type Step } from "./steps.ts";
import { reshapeView, simplestShape, type View } from "./views.ts";

/** A storage's elements, of whatever kind. */
type Elements = { [index: number]: unknown };

/** Whether a step only moves whole elements, to places that are known now. */
export function isPlainCopy(step: Step): boolean {
  if (step.kind !== "map" || step.mapping.formula !== identity) return false;
  const { shape, sources, destination } = step.mapping;
  const isPlain = ({ storage: { type }, element, offset, strides }: View): boolean =>
    type.dtype === destination.storage.type.dtype &&
    type.dtype !== "complex64" &&
    element === elementOf(type) &&
    allFixed([offset, ...strides]);
  return allFixed(shape) && [...sources, destination].every(isPlain);
}

/** Carries out a plain copy in JavaScript, which for all but large ones is done before a kernel would be built. */
export function carryCopy(step: Step, elementsOf: (storage: Storage) => Elements): void {
  const { mapping } = step as MapStep;
  const views = [mapping.sources[0], mapping.destination];
  const shape = simplestShape(mapping.shape, views) as number[];
  const [source, result] = views.map(({ storage }) => elementsOf(storage));
  const [from, to] = views.map((view) => reshapeView(view, mapping.shape, shape)?.strides as number[]);
  const copy = (axis: number, i: number, j: number): void => {
    const isLast = axis === shape.length - 1;
    for (let left = shape[axis]; left > 0; left--, i += from[axis], j += to[axis]) {
      if (isLast) result[j] = source[i];
      else copy(axis + 1, i, j);
    }
  };
  copy(0, views[0].offset as number, views[1].offset as number);
}

/** The outputs of steps that are all plain copies among constants. */
export function copiedConstants(steps: readonly Step[], outputs: readonly FixedOperand[]): Tensor[] {
  const tensors = new Map<Storage, Tensor>();
  const tensorOf = (storage: Storage): Tensor => {
    const tensor = tensors.get(storage) ?? storage.read?.() ?? zeros(storage.type.dtype, storage.type.shape);
    tensors.set(storage, tensor);
    return tensor;
  };
  for (const step of steps) carryCopy(step, (storage) => tensorOf(storage).data);
  return outputs.map((output) => retype(tensorOf(output.storage), output));
}
