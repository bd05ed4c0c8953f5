import { floatSum } from "../formulas/reducers.ts";
import { scaleOf, stateOf } from "../kernels/recurrent/weights.ts";
import { copyStrided } from "../layout/copy.ts";
import {
  invalidShape,
  perTensor,
  requireIntegers,
  requireRank,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { type ActivationOptions, activationFormula, mapReal, resultType } from "../quantization/real.ts";
import { reduce } from "../schedules/dispatch.ts";
import { reshaped } from "../trace/operand.ts";
import { concat } from "./joining.ts";
import { fullyConnected } from "./matrices.ts";

/** The options of {@link svdf}. */
export interface SvdfOptions extends ActivationOptions {
  /** How many filters are summed into each unit. 1 by default. */
  readonly rank?: number;
}

/**
 * One step of a filter over time that is factored into features of `[filters, depth]` and time weights of
 * `[filters, memory]`. The state holds each batch's last `memory` values of each feature. Gives the output and the new state.
 */
export const svdf = defineOperator(
  "svdf",
  ["input", "featureWeights", "timeWeights", "bias?", "state"],
  (trace, [input, featureWeights, timeWeights, bias, state], options: SvdfOptions) => {
    const { rank = 1 } = options;
    requireIntegers("the rank", [rank], 1, 1);
    requireRank("the input", input, 2);
    requireRank("the time weights", timeWeights, 2);
    const [[batches, depth], [filters, memory]] = [input.shape, timeWeights.shape];
    const units = filters / rank;
    if (!Number.isInteger(units) || memory === 0) {
      throw invalidShape(`${filters} filters with a memory of ${memory} do not make units of rank ${rank}`);
    }
    requireShape("the feature weights", featureWeights, [filters, depth]);
    requireType("the feature weights", featureWeights, "float32", "int8", "int4");
    requireType("the time weights", timeWeights, "float32", "quantized");
    const isFloat = input.dtype === "float32";
    requireType("the state", state, isFloat ? "float32" : "quantized");

    const past = stateOf("the state", state, batches, filters * memory);
    const kept = copyStrided(trace, past, [batches * filters, memory - 1], [memory, 1], 1);
    const output = { dtype: state.dtype, quantization: state.quantization };
    const [features] = fullyConnected.on(trace, input, featureWeights, { output });
    const [next] = concat.on(trace, [kept, reshaped(features, [batches * filters, 1])], { axis: 1 });

    const factors = [reshaped(next, [batches, units, rank * memory]), reshaped(timeWeights, [units, rank * memory])];
    const products = mapReal(trace, factors, { dtype: "float32" }, (a, b) => a.mul(b));
    const sums = reshaped(reduce(trace, products, [2], floatSum()), [batches, units]);
    if (bias) {
      requireShape("the bias", bias, [units]);
      requireType("the bias", bias, isFloat ? "float32" : "int32");
    }
    const biasScale = isFloat ? 1 : scaleOf(timeWeights) * perTensor("state", state).scale;
    const terms = bias ? [sums, bias] : [sums];
    const activate = activationFormula(options.activation);
    const result = mapReal(trace, terms, resultType(input, options), (sum, offset) =>
      activate(offset ? sum.add(offset.to("f32").mul(biasScale)) : sum),
    );
    return [result, reshaped(next, state.shape)] as const;
  },
  { options: ["rank", "activation"] },
);
