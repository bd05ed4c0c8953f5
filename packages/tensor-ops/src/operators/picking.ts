import { normalizeAxis } from "@kernlet/tensor-types";
import { sequence } from "../kernels/sequence.ts";
import { toChannelsLast } from "../layout/channels.ts";
import { map } from "../layout/map.ts";
import { requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { countOf } from "../sizes/shapes.ts";
import { elementOf, reshaped } from "../trace/operand.ts";
import { gather } from "./gathering.ts";
import type { LogSoftmaxOptions } from "./normalization.ts";
import { argMax } from "./scanning.ts";

/** 1 at the first greatest value along an axis, and 0 elsewhere. */
export const hardmax = defineOpenOperator(
  "hardmax",
  ["input"],
  (trace, [input], options: LogSoftmaxOptions) => {
    requireType("the input", input, "float32", "float64");
    const { shape } = input;
    const axis = normalizeAxis(options.axis ?? -1, shape.length);
    if (shape.includes(0)) return input;
    const end = options.flattens ? shape.length : axis + 1;
    const lines = reshaped(input, [shape.slice(0, axis), shape.slice(axis, end), shape.slice(end)].map(countOf));
    const [best] = argMax.on(trace, lines, 1, { keepDims: true });
    const positions = reshaped(sequence(trace, "int32", lines.shape[1]), [lines.shape[1], 1]);
    return reshaped(
      map(trace, [best, positions], input, (a, b) => a.eq(b).to(elementOf(input))),
      shape,
    );
  },
  { options: ["axis", "flattens"] },
);

/** The scores in `[batches, classes, ...rest]` of the classes in `[batches, ...rest]`. A class beyond them is an error. */
export const pickClasses = defineOpenOperator("pickClasses", ["scores", "classes"], (trace, [scores, classes]) => {
  requireShape("the classes", classes, scores.shape.toSpliced(1, 1));
  const axis = classes.shape.length;
  return gather.on(trace, toChannelsLast(trace, scores), classes, { axis, batchDims: axis })[0];
});
