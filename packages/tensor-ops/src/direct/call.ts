import { hostWasmTarget } from "@kernlet/kerngen";
import { byteLength, checkTensor, copyTensor, KernletError, type Tensor, typeOf } from "@kernlet/tensor-types";
import { checkOptions } from "../operator/options.ts";
import { describe, type OperatorDefinition, prepareUnfolded } from "../operator/prepare.ts";
import { nameAt, needsValue } from "../operator/signature.ts";
import { Executable } from "../trace/execute.ts";
import { constantOf, type FixedOperand, newOperand } from "../trace/operand.ts";
import { Trace } from "../trace/trace.ts";
import { bandLength, inBands } from "./bands.ts";
import { copyPlain } from "./copy-plain.ts";
import { type Preparation, preparationOf } from "./prepared-tensor.ts";

/** How many combinations of shapes and options each operator keeps compiled. */
const CACHED_VARIANTS = 32;

type Input = Tensor | Preparation | undefined;
/** An operator that is compiled for inputs of certain types. */
type Variant = (inputs: readonly Input[]) => Tensor | Tensor[];

function isPrepared(input: Input): input is Preparation {
  return input !== undefined && "operand" in input;
}

function isTensor(input: Input): input is Tensor {
  return input !== undefined && "data" in input;
}

/** The prepared input in whose memory a call runs. */
function hostOf(inputs: readonly Input[]): Preparation | undefined {
  return inputs.filter(isPrepared).sort((a, b) => b.operand.storage.byteLength - a.operand.storage.byteLength)[0];
}

function compile(operator: OperatorDefinition, inputs: readonly Input[], options: object): Variant {
  const trace = new Trace(hostWasmTarget());
  const operands = inputs.map((input, i) => {
    if (!isTensor(input)) return input?.operand;
    return needsValue(nameAt(operator.inputs, i))
      ? constantOf(copyTensor(input))
      : newOperand(copyPlain(typeOf(input)));
  });
  const result = prepareUnfolded(trace, operator, operands, copyPlain(options));
  const passed = operands.filter((_, i) => isTensor(inputs[i])) as FixedOperand[];
  const executable = new Executable(trace, passed, [result].flat());
  return (given) => {
    const outputs = executable.run(given.filter(isTensor), hostOf(given)?.residence);
    const owned = outputs.map((output) => ({ ...output, shape: [...output.shape] }));
    return Array.isArray(result) ? owned : owned[0];
  };
}

/** Makes the function that runs an operator on plain tensors, compiling once for each combination of types. */
export function directCaller(
  operator: OperatorDefinition,
): (inputs: readonly unknown[], options: object) => Tensor | Tensor[] {
  /** The variants that hold a prepared tensor go when it goes. */
  const caches = new WeakMap<object, Map<string, Variant>>();

  function variantFor(inputs: readonly Input[], options: object): Variant {
    const known = inputs.map((input, i) => {
      if (!isTensor(input)) return input?.operand.storage.id;
      return needsValue(nameAt(operator.inputs, i)) ? input : typeOf(input);
    });
    const [owner, key] = [hostOf(inputs) ?? operator, describe([known, options])];
    const variants = caches.get(owner) ?? new Map<string, Variant>();
    const variant = variants.get(key) ?? compile(operator, inputs, options);
    variants.delete(key);
    caches.set(owner, variants.set(key, variant));
    if (variants.size > CACHED_VARIANTS) variants.delete(variants.keys().next().value as string);
    return variant;
  }

  function call(inputs: readonly Input[], options: object): Tensor | Tensor[] {
    const types = inputs.map((input) => (isPrepared(input) ? input.operand : input));
    for (const banding of operator.bands?.(types, options as never) ?? []) {
      const input = inputs[banding.input];
      if (!isTensor(input) || types.some((type) => type?.dtype === "string")) continue;
      const otherBytes = types.reduce((sum, type) => sum + (type ? byteLength(type) : 0), -byteLength(input));
      const length = bandLength(input, banding, otherBytes);
      if (!length) continue;
      // Faults are reported in the caller's shapes, not in those of a band.
      prepareUnfolded(
        new Trace(hostWasmTarget()),
        operator,
        types.map((type) => type && newOperand(type)),
        options,
      );
      let variant: Variant | undefined;
      return inBands(input, banding, length, (band) => {
        const args = inputs.with(banding.input, band);
        variant ??= variantFor(args, options);
        return variant(args) as Tensor;
      });
    }
    return variantFor(inputs, options)(inputs);
  }

  return (given, options) => {
    try {
      checkOptions(operator.options, options);
      const inputs = given.map((input) => (input === undefined ? input : (preparationOf(input) ?? checkTensor(input))));
      return call(inputs, options);
    } catch (error) {
      if (!(error instanceof KernletError)) throw error;
      throw new KernletError(error.code, `${operator.name}: ${error.message}`, { cause: error });
    }
  };
}
