import type { Shape } from "@kernlet/tensor-types";
import type { Sizes } from "../sizes/shapes.ts";
import { withElements } from "../trace/evaluate.ts";
import { sizeValue } from "../trace/loops.ts";
import { isConstant, newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** Some sizes as a tensor of `shape`: a constant if they are numbers, and else one that a kernel writes in each run. */
export function sizesAsOperand(trace: Trace, dtype: "int32" | "int64", shape: Shape, sizes: Sizes): Operand {
  const output = withElements(newOperand({ dtype, shape }), sizes);
  if (isConstant(output)) return output;
  trace.kernel({
    name: "sizes",
    inputs: [],
    outputs: [output],
    build(_, [result]) {
      for (const [at, size] of sizes.entries()) result.store(at, sizeValue(size).to(result.element));
    },
  });
  return output;
}
