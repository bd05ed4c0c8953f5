import { checkTensor, copyTensor, type DataType, type Tensor, type TensorType, typeOf } from "@kernlet/tensor-types";
import { Residence } from "../trace/execute.ts";
import { constantOf, type FixedOperand } from "../trace/operand.ts";
import { copyPlain } from "./copy-plain.ts";

/** A tensor that operators keep ready in their own memory. It is freed when it is dropped. */
export interface PreparedTensor<D extends DataType = DataType> extends TensorType<D> {
  readonly prepared: true;
}

/** What stands behind a {@link PreparedTensor}. */
export interface Preparation {
  readonly operand: FixedOperand;
  readonly residence: Residence;
}

const preparations = new WeakMap<object, Preparation>();

/**
 * Copies a tensor once, for use in many calls. Any operator takes the result in the tensor's place, lays it out for
 * its kernel on the first call, and afterwards neither copies nor packs it.
 * @throws `InvalidType`, `InvalidShape` or `InvalidQuantization` for a malformed tensor.
 */
export function prepareTensor<T extends Tensor>(tensor: T): PreparedTensor<T["dtype"]> {
  const checked = checkTensor(tensor);
  const operand = constantOf({ ...copyTensor(checked), ...copyPlain(typeOf(checked)) } as Tensor);
  const prepared = Object.freeze({ ...copyPlain(typeOf(checked)), prepared: true as const });
  preparations.set(prepared, { operand, residence: new Residence(operand.storage) });
  return prepared;
}

export function preparationOf(argument: unknown): Preparation | undefined {
  return preparations.get(argument as object);
}
