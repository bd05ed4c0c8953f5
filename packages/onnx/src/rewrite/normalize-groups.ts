import type { Rule } from "@kernlet/graph";

/**
 * PyTorch normalises groups of channels as the instances of an image that is reshaped to `[batches, groups, -1]`.
 * Working on the image itself leaves it in the order in which the convolutions around it want it.
 */
export const normalizeGroups: Rule = {
  operators: ["groupNormalize"],
  apply(draft, { inputs, outputs, attributes }) {
    const image = draft.writer(inputs[0], "reshape")?.inputs[0];
    if (image === undefined || inputs.length !== 3 || "groups" in attributes) return false;
    draft.node("normalizeReshaped", [image, ...inputs], outputs, attributes);
    return true;
  },
};
