import { cp, readFile, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { build } from "esbuild";
import { beforeAll, describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import { run, runAsTyped } from "../src/project.ts";
import { pixels } from "./hosts/app/input.js";
import { expectClose, htmlFor, installApp, TWO } from "./hosts/app.ts";
import { startForTest } from "./hosts/processes.ts";
import { isolation, jestCommand, policy, policyForThreads, scripts } from "./hosts/recipes.ts";
import { browsers, filesIn, proxyTo, visit } from "./hosts/visit.ts";

vi.setConfig({ testTimeout: 120_000 });

let app: Awaited<ReturnType<typeof installApp>>;
beforeAll(async () => {
  app = await installApp(inject("scratch"));
});

/** A number stands for Node's results on that many threads, and a pattern for an error. */
function expectOutcome(outcome, expected) {
  if (expected instanceof RegExp) return expect(outcome).toMatch(expected);
  expect(outcome).toHaveProperty("threads", expected);
  expectClose(outcome.values, app.inNode);
}

function bundleWithEsbuild(entry, outfile, options) {
  return build({ absWorkingDir: app.folder, entryPoints: [entry], outfile, bundle: true, format: "esm", ...options });
}

describe.each([
  ["Node", () => ["node"]],
  ["Bun", () => [app.bin("bun")]],
  ["Deno", () => ["env", "DENO_NO_UPDATE_CHECK=1", app.bin("deno"), "run", "--allow-read"]],
])("%s", (_, command) => {
  const print = 'import { summarize } from "./report.js"; console.log(JSON.stringify(summarize(model, outputs)));';
  test.each([
    ["in a worker", scripts["server.js"], TWO],
    ["on threads", scripts["server.js"].replace("worker: true, ", ""), TWO],
    ["that is compiled", scripts["precompiled.js"], 1],
  ])("runs a model %s, and exits", async (_, script, threads) => {
    await app.write("script.js", script + print);
    expectOutcome(JSON.parse(await run(app.folder, ...command(), "script.js")), threads);
  });
});

describe("browsers", () => {
  beforeAll(async () => {
    await bundleWithEsbuild("ways.js", "site/js/ways.js", { minify: true, external: ["./compiled/*"] });
    await cp(app.path("node_modules/kernlet/dist/web-worker.js"), app.path("site/js/web-worker.js"));
    await cp(app.path("compiled"), app.path("site/js/compiled"), { recursive: true });
    await cp(app.path("model.tflite"), app.path("site/model.tflite"));
    await app.write("site/index.html", htmlFor("js/ways.js"));
  });

  const alone = { page: 1, ownWorker: 1, worker: 1, compiled: 1, threads: 1, workerWithThreads: 1 };
  const threaded = { threads: TWO, workerWithThreads: TWO };
  const refused = /^CompileRefused: .*'wasm-unsafe-eval'/;
  const pages = [
    ["a plain page", {}, { ...alone, aborted: /^RangeError: enough/ }],
    ["an isolated page whose policy allows threads", { ...isolation, ...policyForThreads }, threaded],
    ["an isolated page whose policy forbids threads", { ...isolation, ...policy }, alone],
    [
      "a page whose policy forbids WebAssembly",
      { "Content-Security-Policy": "script-src 'self'" },
      Object.fromEntries(Object.keys(alone).map((way) => [way, refused])),
    ],
  ];
  describe.each(browsers)("%s", (browser) => {
    test.each(pages)("on %s", async (_, headers, expected) => {
      const { report } = await visit(browser, filesIn(app.path("site")), { headers, query: Object.keys(expected) });
      for (const [way, outcome] of Object.entries(expected)) expectOutcome(report[way], outcome);
    });

    test("says so if the worker's script is missing", async () => {
      const files = filesIn(app.path("site"));
      const site = (request, response) =>
        request.url.includes("web-worker") ? response.writeHead(404).end() : files(request, response);
      expect((await visit(browser, site, { query: "worker" })).report.worker).toMatch(
        /^WorkerFailed: .*web-worker\.js/,
      );
    });
  });
});

describe("an AudioWorklet", () => {
  const BLOCK = 128;
  beforeAll(async () => {
    await app.write("worklet/effect.tflite", buildModel({ subgraphs: runningTotal("y", BLOCK) }));
    for (const name of ["text-coding.js", "processor.js", "effect.js"]) await app.write(name, scripts[name]);
    await bundleWithEsbuild("audio-page.js", "worklet/audio-page.js");
    // With splitting, any `import()` would stay in the bundle, and a worklet would refuse it.
    await bundleWithEsbuild("processor.js", undefined, { outdir: "worklet", splitting: true });
    await app.write("worklet/index.html", htmlFor("audio-page.js"));
  });

  test.each(browsers)("streams sound through a model with state, in %s", async (browser) => {
    const { report } = await visit(browser, filesIn(app.path("worklet")));
    expect(report.error).toBeUndefined();
    const totals = [...report.played];
    for (let i = BLOCK; i < totals.length; i++) totals[i] += totals[i - BLOCK];
    expect(report.heard).toEqual(totals);
    expect(report.heard).toHaveLength(50 * BLOCK);
    expect(report.damaged).toMatch(/InvalidModel/);
  });
});

test("Jest runs a model under jsdom, and reads its packed labels", async () => {
  for (const name of ["jest.config.js", "jest.setup.js"]) await app.write(name, scripts[name]);
  await app.write("colors.tflite", colorClassifier());
  await app.write(
    "model.test.js",
    `${scripts["model.test.js"]}
    import { writeFileSync } from "node:fs";
    import { summarize } from "./report.js";
    test("reports", async () => {
      const model = await loadModel(readFileSync("model.tflite"), { threads: 2 });
      const { metadata } = await loadModel(readFileSync("colors.tflite"));
      const report = { ...summarize(model, await model.run([pixels])), metadata, host: navigator.userAgent };
      writeFileSync("jest.json", JSON.stringify(report));
    });`,
  );
  await runAsTyped(app.folder, jestCommand);
  const report = JSON.parse(await readFile(app.path("jest.json"), "utf8"));
  expectOutcome(report, 1);
  expect(report.host).toContain("jsdom");
  expect(report.metadata.outputs[0].labels).toEqual(["red", "green", "blue"]);
});

describe("with no configuration", () => {
  const alsoOnThePage = `
    import { post, summarize } from "../report.js";
    const onPage = await loadModel("/model.tflite", { threads: 2 });
    post([summarize(model, outputs), summarize(onPage, await onPage.run([pixels]))]);`;
  beforeAll(async () => {
    await app.write("src/index.js", scripts["src/index.js"] + alsoOnThePage);
    await app.write("index.html", htmlFor("/src/index.js"));
    await cp(app.path("model.tflite"), app.path("public/model.tflite"));
  });

  /** All chunks in a folder count as one path. `pages.check.ts` weighs them. */
  async function requestedBy(site) {
    const { report, requested } = await visit("Chromium", site, { headers: isolation });
    expect(report).toHaveLength(2);
    for (const outcome of report) expectOutcome(outcome, TWO);
    const plain = (path) => path.replace(/^(\/assets|.*\/deps)\/.*\.js$/, "$1/*.js").replace(/^\/\d+/, "/*");
    return [...new Set(requested.map(plain))];
  }
  const buildWith = (tool, ...args) => run(app.folder, "env", "-u", "NODE_ENV", app.bin(tool), ...args);

  test("Vite's dev server runs a model", async () => {
    const vite = startForTest(app.folder, app.bin("vite"), ["--host", "127.0.0.1"]);
    const [origin] = await vite.waitForOutput(/http:\/\/127\.0\.0\.1:\d+(?=\/)/);
    expect((await requestedBy(proxyTo(origin))).filter((path) => !/\/@?vite\//.test(path))).toEqual([
      "/",
      "/input.js",
      "/model.tflite",
      "/node_modules/.vite/deps/*.js",
      "/node_modules/kernlet/dist/web-worker.js",
      "/report.js",
      "/src/index.js",
    ]);
  });

  test("Vite's build runs a model", async () => {
    await buildWith("vite", "build");
    const paths = ["/", "/assets/*.js", "/model.tflite"];
    expect(await requestedBy(filesIn(app.path("dist")))).toEqual(paths);
  });

  test("webpack's build runs a model", async () => {
    await rm(app.path("dist"), { recursive: true, force: true });
    await buildWith("webpack");
    await cp(app.path("public"), app.path("dist"), { recursive: true });
    await app.write("dist/index.html", htmlFor("/main.js"));
    expect(await requestedBy(filesIn(app.path("dist")))).toEqual(["/", "/*.js", "/main.js", "/model.tflite"]);
  });
});

describe("workerd", () => {
  async function start(script, modules) {
    const { Miniflare } = createRequire(app.path("package.json"))("miniflare");
    const typeOf = (name) => ({ wasm: "CompiledWasm", bin: "Data" })[name.split(".").pop()] ?? "ESModule";
    const server = new Miniflare({
      modulesRoot: app.folder,
      modules: [script, ...modules].map((name) => ({ type: typeOf(name), path: app.path(name) })),
      compatibilityDate: "2026-04-01",
      cf: false,
    });
    onTestFinished(() => server.dispose());
    const origin = await server.ready;
    return (path, init) => fetch(new URL(path, origin), init);
  }

  test("a compiled model answers requests", async () => {
    await app.write("edge.js", scripts["edge.js"]);
    const files = ["workerd.mjs", "model.mjs", "model.wasm", "model.bin"].map((name) => `compiled/${name}`);
    const request = await start("edge.js", files);
    for (let round = 0; round < 2; round++) {
      const response = await request("/", { method: "POST", body: pixels });
      expectClose([...new Float32Array(await response.arrayBuffer())], app.inNode.slice(-896));
    }
  });

  test("the load-time compiler points to kernlet compile, in a load and in a run of a new shape", async () => {
    const tensors = ["x", "y"].map((name) => ({ name, shape: [1], shapeSignature: [-1] }));
    const operators = [{ name: "NEG", inputs: [0], outputs: [1] }];
    await app.write("dynamic.bin", buildModel({ subgraphs: [{ tensors, operators, inputs: [0], outputs: [1] }] }));
    await bundleWithEsbuild("edge-compiler.js", "bundled.js", { conditions: ["workerd"], external: ["*.bin"] });
    const request = await start("bundled.js", ["dynamic.bin"]);
    for (const path of ["/load", "/run"]) {
      expect(await (await request(path)).text()).toMatch(/^CompileRefused: .*kernlet compile/);
    }
  });
});
