import { constant, expOfNegative, log, type Value } from "@kernlet/kerngen";
import { floatMax } from "../formulas/reducers.ts";
import { sine } from "../formulas/trigonometry.ts";
import { randomWords } from "../kernels/philox.ts";
import { mapViews } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { invalidShape, requireIntegers, requireRank, requireType } from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { reduce } from "../schedules/dispatch.ts";
import { plus, quotient } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { checkSizes, newOperand } from "../trace/operand.ts";
import { viewOf } from "../trace/views.ts";

// Words become samples in the way that TensorFlow Lite makes them, so that the same seeds give the same samples.

/** Keeps the logarithm in a normal sample finite. */
const LEAST_UNIFORM = 1e-7;
/** How many blocks TensorFlow Lite sets aside for each sample of a class. */
const BLOCKS_PER_CLASS_SAMPLE = 512;

/** A float32 from 0 up to 1, of a word's low 23 bits. */
function unitFloat(word: Value): Value {
  return word
    .and(2 ** 23 - 1)
    .to("i32")
    .to("f32")
    .mul(2 ** -23);
}

/** A float64 from 0 up to 1, of the low 52 bits of two words. */
function unitDouble(high: Value, low: Value): Value {
  return high
    .and(2 ** 20 - 1)
    .to("f64")
    .mul(2 ** 32)
    .add(low.to("f64"))
    .mul(2 ** -52);
}

/**
 * Float32 samples from 0 up to, but without, 1, and the generator for the next call.
 * A generator is a uint64 tensor of `[seed, stream, position]`, whose position starts at 0.
 */
export const randomUniform = defineOpenOperator(
  "randomUniform",
  ["shape:sizes", "generator"],
  (trace, [shape, generator]) => {
    const samples = newOperand({ dtype: "float32", shape: checkSizes(shape) });
    const count = countOf(shape);
    const [words, next] = randomWords(trace, generator, count);
    mapViews(trace, [count], [viewOf(words, [1])], viewOf(samples, [1]), unitFloat);
    return [samples, next] as const;
  },
);

/** Float32 samples of the standard normal distribution, and the next generator as from {@link randomUniform}. */
export const randomNormal = defineOpenOperator(
  "randomNormal",
  ["shape:sizes", "generator"],
  (trace, [shape, generator]) => {
    const samples = newOperand({ dtype: "float32", shape: checkSizes(shape) });
    const count = countOf(shape);
    const [words, next] = randomWords(trace, generator, count);
    const pairs = [0, 1].map((offset) => viewOf(words, [2], offset));
    // Box and Muller's method: two words pick a point, whose coordinates are two samples.
    for (const axis of [0, 1]) {
      const wave = trace.formula(axis ? "cos" : "sin", (angle) => sine(angle, axis / 4));
      const coordinate = (first: Value, second: Value): Value => {
        const radius = log(unitFloat(first).max(LEAST_UNIFORM)).mul(-2).sqrt();
        return wave(unitFloat(second).mul(2 * Math.PI)).mul(radius);
      };
      mapViews(trace, [quotient(plus(count, 1 - axis), 2)], pairs, viewOf(samples, [2], axis), coordinate, {
        wide: true,
      });
    }
    return [samples, next] as const;
  },
);

/**
 * Draws `count` classes for each row of `[batches, classes]`, and gives the next generator as {@link randomUniform}
 * does. They are int32 unless `output` is int64. A class whose logit is not finite is never drawn, and a row of only
 * such gives the number of classes.
 */
export const multinomial = defineOperator(
  "multinomial",
  ["logits", "count:ints", "generator"],
  (trace, [logits, counts, generator], { output = { dtype: "int32" } }: OutputOptions) => {
    requireType("the logits", logits, "float32");
    requireRank("the logits", logits, 2);
    requireIntegers("the count", counts, 1, 0);
    requireType("the output", output, "int32", "int64");
    const [[batches, classes], [count]] = [logits.shape, counts];
    if (classes === 0) throw invalidShape("the logits must have at least one class");
    const samples = newOperand({ dtype: output.dtype, shape: [batches, count] });
    const blocks = batches * 4 * Math.ceil(count / 4) * BLOCKS_PER_CLASS_SAMPLE;
    const [words, next] = randomWords(trace, generator, 2 * batches * count, blocks);

    const isUsable = (x: Value): Value => x.abs().lt(Infinity);
    const largest = reduce(
      trace,
      logits,
      [1],
      floatMax((x) => isUsable(x).select(x, -Infinity)),
    );
    const odds = map(trace, [logits, largest], logits, (x, most) => isUsable(x).select(expOfNegative(x.sub(most)), 0));
    const sums = newOperand({ dtype: "float64", shape: logits.shape });
    trace.kernel({
      name: "multinomial",
      inputs: [odds, words],
      outputs: [samples, sums],
      build(k, [weights, random, result, running]) {
        k.parallel(batches, (batch) => {
          const row = batch.mul(classes);
          const total = k.variable(constant("f64", 0));
          k.loop(classes, (at) => {
            total.set(total.get().add(weights.load(row.add(at)).to("f64")));
            running.store(row.add(at), total.get());
          });
          k.loop(count, (sample) => {
            const at = batch.mul(count).add(sample);
            const wanted = unitDouble(random.load(at.mul(2)), random.load(at.mul(2).add(1))).mul(total.get());
            // A binary search for how many running sums are no greater.
            let passed = constant("i32", 0);
            for (let step = 2 ** (31 - Math.clz32(classes)); step >= 1; step /= 2) {
              const further = passed.add(step).min(classes);
              passed = running.load(row.add(further).sub(1)).le(wanted).select(further, passed);
            }
            result.store(at, passed.to(result.element));
          });
        });
      },
    });
    return [samples, next] as const;
  },
);
