import { dequantizeValue } from "@kernlet/convert";
import type { Value, ValueLike } from "@kernlet/kerngen";
import { type DataType, normalizeAxis, typeInfo } from "@kernlet/tensor-types";
import { COMBINERS, neutral, type Reducer } from "../formulas/reducers.ts";
import { sizesAsOperand } from "../kernels/sizes.ts";
import { map } from "../layout/map.ts";
import { isQuantized, perTensor, requireType, type TypeClass } from "../operator/checks.ts";
import { defineOpenOperator, type Operator } from "../operator/define.ts";
import { NUMBERS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { finish, mapReal, resultType, toReal } from "../quantization/real.ts";
import { reduce } from "../schedules/dispatch.ts";
import { isFixed, pin, type Size } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { elementOf, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The options of a reduction. */
export interface ReduceOptions extends OutputOptions {
  /** Keeps the reduced axes, with a size of 1. */
  readonly keepDims?: boolean;
  /** An empty list of axes stands for all of them, and not for none. */
  readonly allIfEmpty?: boolean;
}

interface Job {
  readonly trace: Trace;
  readonly input: Operand;
  readonly axes: readonly number[];
  /** The type of the result. */
  readonly type: Required<OutputOptions>["output"];
}

/** Reduces the stored values, in a type of 32 bits or more. */
function accumulate({ trace, input, axes }: Job, reducer: Reducer, wider?: DataType): Operand {
  const type = { dtype: wider ?? (typeInfo(input.dtype).bytes < 4 ? "int32" : input.dtype) };
  const element = elementOf(type);
  const start = neutral(reducer, input.dtype, element);
  return reduce(trace, input, axes, { type, start, term: (x) => x.to(element), combine: COMBINERS[reducer] });
}

/** Reduces the stored values to a result of the input's own type and quantization. */
function combine(job: Job, reducer: Reducer): Operand {
  const { trace, input } = job;
  const totals = accumulate(job, reducer);
  if (totals.dtype === input.dtype) return totals;
  return map(trace, [totals], input, (x) => (input.dtype === "bool" ? x.ne(0) : x));
}

/** How many elements go into each result. */
function spanOf({ input, axes }: Job): Size {
  return countOf(input.shape.filter((_, axis) => axes.includes(axis)));
}

/** A quantized sum over `divisor`. The stored integers are added, so that nothing is rounded before the end. */
function quantizedSum(job: Job, divisor: number): Operand {
  const { scale, zeroPoint } = perTensor("input", job.input);
  const count = pin(spanOf(job));
  const fits = count * 2 ** typeInfo(job.input.dtype).bits < 2 ** 31;
  const totals = accumulate(job, "sum", fits ? "int32" : "int64");
  return mapReal(job.trace, [totals], job.type, (x) => dequantizeValue(x, scale / divisor, count * zeroPoint));
}

/** @__NO_SIDE_EFFECTS__ */
function reduction(
  name: string,
  types: readonly TypeClass[],
  compute: (job: Job) => Operand,
): Operator<["input", "axes:ints?"], ReduceOptions> {
  return defineOpenOperator(
    name,
    ["input", "axes:ints?"],
    (trace, [input, given], options: ReduceOptions) => {
      requireType("the input", input, ...types);
      const { shape } = input;
      // A scalar passes for a vector of one element.
      const listed = options.allIfEmpty && given?.length === 0 ? undefined : given;
      const axes = listed?.map((axis) => normalizeAxis(axis, shape.length || 1)) ?? [...shape.keys()];
      const type = resultType(input, options);
      const result = finish(trace, compute({ trace, input, axes, type }), type);
      const kept = shape.filter((_, axis) => !axes.includes(axis));
      return options.keepDims ? result : reshaped(result, kept);
    },
    { options: ["keepDims", "allIfEmpty"] },
  );
}

/** The sum along some axes, or of all elements. Integers wrap. */
export const sum = reduction("sum", NUMBERS, (job) =>
  isQuantized(job.input) ? quantizedSum(job, 1) : combine(job, "sum"),
);

/** The mean along some axes, or of all elements. That of integers is rounded toward zero. */
export const mean = reduction("mean", NUMBERS, (job) => {
  const count = spanOf(job);
  if (isQuantized(job.input)) return quantizedSum(job, pin(count) || 1);
  const { kind, bytes } = typeInfo(job.input.dtype);
  const totals = accumulate(job, "sum", kind !== "float" && bytes < 8 ? "int64" : undefined);
  const divide = (x: Value, by: ValueLike): Value => x.div(by).to(bytes < 4 ? "i32" : elementOf(job.type));
  if (isFixed(count)) return map(job.trace, [totals], job.type, (x) => divide(x, count));
  return map(job.trace, [totals, sizesAsOperand(job.trace, "int32", [], [count])], job.type, (x, by) =>
    divide(x, by.to(x.element)),
  );
});

/** The product along some axes, or of all elements. Integers wrap. */
export const product = reduction("product", NUMBERS, (job) =>
  combine({ ...job, input: toReal(job.trace, job.input) }, "product"),
);

/** The greatest value along some axes, or of all elements. NaN is passed over. */
export const reduceMax = reduction("reduceMax", NUMBERS, (job) => combine(job, "max"));

/** The least value along some axes, or of all elements. NaN is passed over. */
export const reduceMin = reduction("reduceMin", NUMBERS, (job) => combine(job, "min"));

/** Whether any bool along some axes, or any at all, is true. */
export const reduceAny = reduction("reduceAny", ["bool"], (job) => combine(job, "any"));

/** Whether every bool along some axes, or every one of all, is true. */
export const reduceAll = reduction("reduceAll", ["bool"], (job) => combine(job, "all"));
