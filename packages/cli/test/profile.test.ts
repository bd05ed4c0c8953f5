import { rateProfile } from "kernlet";
import { expect, test } from "vitest";
import { formatProfile } from "../src/measure/profile.ts";

test("a profile says which of the fused operators costs, and sums by that one", () => {
  const work = { kernel: "k", calls: 1, milliseconds: 1, share: 0.5, multiplyAdds: 0, bytes: 0, operator: "CONV_2D" };
  const entries = ["PAD + CONV_2D + ADD", "CONV_2D + RELU"].map((label) => ({ ...work, label }));
  const [kernels, sums] = formatProfile(rateProfile(entries, { ceiling: 1 }))
    .join("\n")
    .split("By operator");
  expect(kernels).toMatch(/operator +fused with +kernel\n.* CONV_2D +PAD, ADD +k\n.* CONV_2D +RELU +k\n/);
  expect(sums).toMatch(/operator\n +2\.000 .* CONV_2D\n.* total\n/);
});
