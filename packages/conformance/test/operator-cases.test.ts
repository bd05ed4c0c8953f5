import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadCases, readKnownFailures, runCase, standingOf } from "@kernlet/conformance";
import { loadModel } from "kernlet";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));
const files = ["cases", "onnx-cases"].flatMap((folder) =>
  readdirSync(join(root, folder)).map((file) => `${folder}/${file}`),
);
const knownFailures = readKnownFailures();

test.each(files.filter((file) => file.endsWith(".jsonl")))("%s", async (file) => {
  const cases = [...loadCases(join(root, file))];
  expect(cases.length).toBeGreaterThan(0);
  const failures = [];
  for (const testCase of cases) {
    const outcome = await runCase(testCase, loadModel);
    const standing = standingOf(outcome, knownFailures.has(testCase.name));
    if (standing === "fixed") failures.push(`${testCase.name} passes now: remove it from known-failures.json`);
    if (standing === "error" || standing === "wrong") failures.push(`${testCase.name}: ${outcome.details.join("; ")}`);
  }
  expect(failures).toEqual([]);
});
