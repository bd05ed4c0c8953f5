import { tensor } from "@kernlet/tensor-types";
import { sizesAsOperand } from "../kernels/sizes.ts";
import { requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { broadcast, type Sizes } from "../sizes/shapes.ts";
import { checkSizes, constantOf, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

function shapeAsOperand(trace: Trace, shape: Sizes, { output = { dtype: "int32" } }: OutputOptions): Operand {
  requireType("the output", output, "int32", "int64");
  return sizesAsOperand(trace, output.dtype as "int32" | "int64", [shape.length], shape);
}

/** A tensor's shape, as int32 or as the type in `output`. */
export const shapeOf = defineOpenOperator("shapeOf", ["input"], (trace, [input], options) =>
  shapeAsOperand(trace, input.shape, options),
);

/** A tensor's number of axes, as an int32 scalar. */
export const rankOf = defineOpenOperator("rankOf", ["input"], (_, [input]) =>
  constantOf(tensor("int32", [], [input.shape.length])),
);

/** The shape that two shapes broadcast to, as int32 or as the type in `output`. */
export const broadcastShape = defineOpenOperator("broadcastShape", ["a:sizes", "b:sizes"], (trace, [a, b], options) =>
  shapeAsOperand(trace, broadcast(checkSizes(a), checkSizes(b)), options),
);
