import type { Attributes } from "@kernlet/graph";
import type { KernelBuffer, KernelBuilder, Target } from "@kernlet/kerngen";
import {
  type FixedOperand,
  type HostFunction,
  newOperand,
  type Operand,
  type OperatorDefinition,
  type Trace,
} from "@kernlet/tensor-ops/steps";
import {
  checkShape,
  checkTensor,
  copyTensor,
  formatType,
  isDataType,
  KernletError,
  type Tensor,
  type TensorType,
  typeOf,
} from "@kernlet/tensor-types";

/** What a custom operator's kernel is written for. */
export interface CustomKernelContext {
  readonly inputs: readonly KernelBuffer[];
  readonly outputs: readonly KernelBuffer[];
  readonly inputTypes: readonly TensorType[];
  readonly outputTypes: readonly TensorType[];
  readonly options: Uint8Array;
  readonly attributes: Attributes;
  readonly target: Target;
}

/**
 * An operator that a model names and Kernlet lacks. With each use of it, a `.tflite` file stores the bytes `options`,
 * and an ONNX file stores `attributes`: numbers, strings, lists of either, and tensors. The other of the two is empty.
 */
export type CustomOperator = {
  /** The types of its outputs. With `run`, a dimension that depends on data may be -1. */
  outputs(inputs: readonly TensorType[], options: Uint8Array, attributes: Attributes): readonly TensorType[];
} & (
  | {
      /** Computes the outputs. */
      run(inputs: readonly Tensor[], options: Uint8Array, attributes: Attributes): readonly Tensor[];
    }
  | {
      /** Writes the body of a kernel that computes the outputs. It must stay inside its buffers. */
      kernel(k: KernelBuilder, context: CustomKernelContext): void;
    }
);

/** The attributes of a custom operator's node. */
interface Stored {
  readonly options?: Uint8Array;
  readonly attributes?: Attributes;
}

/** Users' code is held to its own shape function, since the kernels after it trust those shapes. */
function checkResults(results: readonly Tensor[], types: readonly TensorType[]): Tensor[] {
  const tensors = Array.isArray(results) ? results.map(checkTensor) : [];
  const fits = ({ dtype, shape }: TensorType, i: number): boolean =>
    tensors[i].dtype === dtype &&
    tensors[i].shape.length === shape.length &&
    shape.every((size, axis) => size === -1 || size === tensors[i].shape[axis]);
  if (tensors.length === types.length && types.every(fits)) return tensors.map(copyTensor);
  throw new KernletError(
    "InvalidShape",
    `run must return [${types.map(formatType)}], got [${tensors.map(formatType)}]`,
  );
}

/** A custom operator in the terms of the built-in ones. */
export function defineCustom(name: string, custom: CustomOperator): OperatorDefinition {
  if (typeof custom?.outputs !== "function" || typeof ("run" in custom ? custom.run : custom.kernel) !== "function") {
    throw new KernletError("InvalidArgument", `${name} needs an outputs function, and a run or kernel function`);
  }
  const prepare = (trace: Trace, [inputs = []]: [FixedOperand[]?], stored: Stored): Operand[] => {
    const [options, attributes] = [new Uint8Array(stored.options ?? []), stored.attributes ?? {}];
    const inputTypes = inputs.map(typeOf);
    const outputTypes = custom.outputs(inputTypes, options, attributes);
    if (
      !Array.isArray(outputTypes) ||
      !outputTypes.every((type) => isDataType(type?.dtype) && Array.isArray(type.shape))
    ) {
      throw new KernletError("InvalidArgument", "outputs must return a list of { dtype, shape }");
    }
    if ("run" in custom) {
      const host: HostFunction<null> = {
        name,
        run: (args) => checkResults(custom.run(args.map(copyTensor), options, attributes), outputTypes),
      };
      return trace.host(host, inputs, null, outputTypes);
    }
    const outputs = outputTypes.map((type) => newOperand({ ...type, shape: checkShape(type.shape) }));
    const build = (k: KernelBuilder, buffers: readonly KernelBuffer[]): void =>
      custom.kernel(k, {
        inputs: buffers.slice(0, inputs.length),
        outputs: buffers.slice(inputs.length),
        inputTypes,
        outputTypes,
        options,
        attributes,
        target: trace.target,
      });
    trace.kernel({ name: "custom", inputs, outputs, build });
    return outputs;
  };
  return { name, inputs: ["...inputs?"], impure: true, prepare };
}
