import { hostWasmTarget } from "@kernlet/kerngen";
import { checkTensor, copyTensor, KernletError, type Tensor, typeOf } from "@kernlet/tensor-types";
import { Executable } from "../trace/execute.ts";
import { constantOf, newOperand } from "../trace/operand.ts";
import { Trace } from "../trace/trace.ts";
import { describe, type OperatorDefinition, prepareUnfolded } from "./prepare.ts";
import { nameAt, needsValue } from "./signature.ts";

/** How many combinations of shapes and options each operator keeps compiled. */
const CACHED_VARIANTS = 32;

interface Variant {
  readonly executable: Executable;
  readonly givesList: boolean;
}

type Inputs = readonly (Tensor | undefined)[];

function compile(operator: OperatorDefinition, inputs: Inputs, options: object): Variant {
  const trace = new Trace(hostWasmTarget());
  const operands = inputs.map(
    (input, i) =>
      input &&
      (needsValue(nameAt(operator.inputs, i))
        ? constantOf(copyTensor(input))
        : newOperand(structuredClone(typeOf(input)))),
  );
  const result = prepareUnfolded(trace, operator, operands, structuredClone(options));
  const present = operands.filter((operand) => operand !== undefined);
  return { executable: new Executable(trace, present, [result].flat()), givesList: Array.isArray(result) };
}

/** Makes the function that runs an operator on plain tensors, compiling once for each combination of types. */
export function directCaller(
  operator: OperatorDefinition,
): (inputs: readonly unknown[], options: object) => Tensor | Tensor[] {
  const variants = new Map<string, Variant>();
  return (given, options) => {
    try {
      const inputs = given.map((input) => (input === undefined ? undefined : checkTensor(input)));
      const known = inputs.map((input, i) => (needsValue(nameAt(operator.inputs, i)) ? input : input && typeOf(input)));
      const key = describe([known, options]);
      const variant = variants.get(key) ?? compile(operator, inputs, options);
      variants.delete(key);
      variants.set(key, variant);
      if (variants.size > CACHED_VARIANTS) variants.delete(variants.keys().next().value as string);
      const outputs = variant.executable.run(inputs.filter((input) => input !== undefined));
      const owned = outputs.map((output) => ({ ...output, shape: [...output.shape] }));
      return variant.givesList ? owned : owned[0];
    } catch (error) {
      if (!(error instanceof KernletError)) throw error;
      throw new KernletError(error.code, `${operator.name}: ${error.message}`, { cause: error });
    }
  };
}
