import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { compileToJavaScript } from "../src/index.ts";
import { dense, folderWith, identity } from "./helpers.ts";

async function loaded(graph) {
  const out = await folderWith(compileToJavaScript(graph).files);
  const { loadModel } = await import(pathToFileURL(join(out, "model.mjs")).href);
  return { out, model: await loadModel() };
}

/** What tsc says of some code beside a model, with neither the DOM's types nor Node's. */
function typeCheck(out, code, lib = "ESNext") {
  const compilerOptions = { strict: true, noEmit: true, module: "NodeNext", target: "ESNext", lib: [lib], types: [] };
  writeFileSync(join(out, "use.mts"), code);
  writeFileSync(join(out, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["use.mts", "workerd.d.mts"] }));
  const { stdout, status } = spawnSync("npx", ["tsc", "-p", out], { encoding: "utf8" });
  return { stdout, status };
}

const PASSES = { stdout: "", status: 0 };

test("the declarations have the model's own names and types, whatever the names hold", async () => {
  const name = 'a"; */ \u2028 \\ `x`\n';
  const { out, model } = await loaded(identity({ name, shape: [2] }, { name: "__proto__", type: "int64", shape: [1] }));
  expect(model.inputs.map((input) => input.name)).toEqual([name, "__proto__"]);
  const key = JSON.stringify(name).replace("\u2028", "\\u2028");
  const code = `import { loadModel } from "./model.mjs";
    using model = await loadModel();
    const outputs = model.runSync([new Float32Array(2), new BigInt64Array(1)]);
    export const data: Float32Array = outputs[${key}].data;
    // @ts-expect-error
    outputs.other;
    // @ts-expect-error
    model.runSync([new Int32Array(2), new BigInt64Array(1)]);`;
  expect(typeCheck(out, code)).toEqual(PASSES);
});

test("they have every member that the runtime gives, also where there is no Symbol.dispose", async () => {
  const { out, model } = await loaded(dense);
  const x = new Float32Array(6);
  const objects = {
    Model: model,
    Stream: model.stream(),
    ProfileEntry: model.profile({ x }, { milliseconds: 0 })[0],
    'ResidentTensor<"float32", Float32Array>': model.runSync({ x }, { keep: ["y"] }).y,
  };
  const lines = Object.entries(objects).map(
    ([type, object], i) => `export const names${i}: (keyof own.${type})[] = ${JSON.stringify(Object.keys(object))};`,
  );
  expect(typeCheck(out, `import type * as own from "./model.mjs";\n${lines.join("\n")}`, "ES2022")).toEqual(PASSES);
});

test("they type streams, out and keep", async () => {
  const { out } = await loaded(
    identity(
      { name: "a", shape: [2] },
      { name: "b", type: "int32", shape: [1] },
      { name: "c", type: "string", shape: [1] },
    ),
  );
  const code = `import { loadModel } from "./model.mjs";
    using stream = (await loadModel()).stream();
    const inputs = { a: new Float32Array(2), b: new Int32Array(1), c: ["text"] };
    const outputs = await stream.run(inputs, { keep: ["a"], out: { b: new Int32Array(1) } });
    using kept = outputs.a;
    export const data: [Float32Array, Int32Array] = [(await kept.read()).data, outputs.b.data];
    export const next: Float32Array = stream.runSync({ ...inputs, a: kept }, { out: { b: outputs.b } }).a.data;
    export const all = [inputs].map(stream.run);
    // @ts-expect-error
    kept.data;
    // @ts-expect-error
    stream.runSync({ ...inputs, b: kept });
    // @ts-expect-error
    stream.runSync(inputs, { out: { b: new Float32Array(1) } });
    // @ts-expect-error
    stream.runSync(inputs, { keep: ["c"] });
    // @ts-expect-error
    stream.runSync(inputs, { keep: ["d"] });`;
  expect(typeCheck(out, code)).toEqual(PASSES);
});
