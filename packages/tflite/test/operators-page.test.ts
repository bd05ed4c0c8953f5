import { expect, test } from "vitest";
import { operatorsPage } from "./operators-page.ts";

test("docs/operators.md is up to date; vitest's --update rewrites it", async () => {
  await expect(operatorsPage()).toMatchFileSnapshot("../../../docs/operators.md");
});
