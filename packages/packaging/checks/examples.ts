import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { run } from "../src/project.ts";
import { root } from "../src/workspace.ts";

/** Checks a file as a strict consumer would, along with the declarations that it reaches. */
export async function typeCheck(project, code, options) {
  const compilerOptions = { strict: true, noEmit: true, target: "ESNext", types: [], ...options };
  await writeFile(join(project, "typed.ts"), code);
  await writeFile(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["typed.ts"] }));
  return run(project, join(root, "node_modules/.bin/tsc"));
}

/** An example must print what it says as JavaScript, and pass as strict TypeScript. */
export async function expectExampleHolds(project, { code, expected }, javaScript = code) {
  await writeFile(join(project, "example.js"), javaScript);
  expect((await run(project, "node", "example.js")).trimEnd()).toBe(expected.join("\n"));
  const node = { types: ["node"], typeRoots: [join(root, "node_modules/@types")], skipLibCheck: true };
  expect(await typeCheck(project, code, { module: "NodeNext", ...node })).toBe("");
}
