import { broadcastShapes, checkShape, type Shape, tensor } from "@kernlet/tensor-types";
import { requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { constantOf, type Operand } from "../trace/operand.ts";

function shapeConstant(shape: Shape, { output = { dtype: "int32" } }: OutputOptions): Operand {
  requireType("the output", output, "int32", "int64");
  return constantOf(tensor(output.dtype as "int32" | "int64", [shape.length], shape));
}

/** A tensor's shape, as int32 or as the type in `output`. */
export const shapeOf = defineOperator("shapeOf", ["input"], (_, [input], options) =>
  shapeConstant(input.shape, options),
);

/** A tensor's number of axes, as an int32 scalar. */
export const rankOf = defineOperator("rankOf", ["input"], (_, [input]) =>
  constantOf(tensor("int32", [], [input.shape.length])),
);

/** The shape that two shapes broadcast to, as int32 or as the type in `output`. */
export const broadcastShape = defineOperator("broadcastShape", ["a:ints", "b:ints"], (_, [a, b], options) =>
  shapeConstant(broadcastShapes(checkShape(a), checkShape(b)), options),
);
