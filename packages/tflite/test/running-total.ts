import type { OperatorSpec, SubgraphSpec } from "./build-model.ts";

const handle: OperatorSpec = { name: "VAR_HANDLE", outputs: [0], options: [111, "", "total"] };

/** The subgraphs of a model that adds `x` to a variable, which starts at 0, and gives the sum as `output`. */
export const runningTotal = (output: string, length = 1): SubgraphSpec[] => [
  {
    tensors: [{ type: "resource" }, ...["x", "before", output].map((name) => ({ name, shape: [length] }))],
    operators: [
      { name: "CALL_ONCE", options: [103, 1] },
      handle,
      { name: "READ_VARIABLE", inputs: [0], outputs: [2] },
      { name: "ADD", inputs: [1, 2], outputs: [3] },
      { name: "ASSIGN_VARIABLE", inputs: [0, 3] },
    ],
    inputs: [1],
    outputs: [3],
  },
  {
    tensors: [{ type: "resource" }, { shape: [length], data: new Float32Array(length) }],
    operators: [handle, { name: "ASSIGN_VARIABLE", inputs: [0, 1] }],
  },
];
