import type { Rule } from "@kernlet/graph";

/** Makes one node of `x * cos + concat(-x2, x1) * sin`, which is how PyTorch's models write a rotary embedding. */
export const findRotation: Rule = {
  operators: ["add"],
  apply(draft, { inputs, outputs }) {
    const [straight, crossed] = inputs.map((input) => draft.soleWriter(input, "multiply")?.inputs);
    const turned = draft.soleWriter(crossed?.[0], "concat");
    const second = draft.soleWriter(turned?.inputs[0], "negate")?.inputs[0];
    if (!straight || second === undefined || turned?.inputs.length !== 2 || turned.attributes.axis !== -1) return false;
    draft.node("spelledRotation", [...straight, turned.inputs[1], second, crossed?.[1]], outputs);
    return true;
  },
};
