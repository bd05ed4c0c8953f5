import { expect, test } from "vitest";
import { compilePortably, graphOf, kernelsOf, random } from "./build-graph.ts";

test("a node with an attribute that its operator lacks is refused", () => {
  const graph = graphOf([2, 2], (g, x) => g.op("softmax", [x], { dim: 0 }));
  const message = expect.stringMatching(/node 0.*no option "dim", only beta, axis, flattens, output/);
  expect(() => compilePortably(graph)).toThrow(expect.objectContaining({ code: "InvalidArgument", message }));
});

test.each([
  [
    [1, 9, 8],
    [8, 3, 1],
  ],
  [
    [1, 9, 9, 8],
    [8, 3, 3, 1],
  ],
])("a convolution of %j in groups of one channel is one depthwise kernel", (shape, filter) => {
  const graph = graphOf(shape, (g, x) => g.op("convolution", [x, g.constant(random("float32", filter, 1))]));
  expect(kernelsOf(graph)).toEqual(["depthwise"]);
});
