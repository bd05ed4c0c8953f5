import { Worker } from "node:worker_threads";
import { defineKernel, hostWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { instantiate, ThreadPool } from "@kernlet/runtime";
import { expect, test, vi } from "vitest";

const COUNT = 4096;
const type = { dtype: "int32", shape: [COUNT] };
const x = Int32Array.from({ length: COUNT }, (_, i) => i);
const doubled = x.map((value) => 2 * value);
const lost = (how) => expect.objectContaining({ code: "WorkerFailed", message: expect.stringContaining(how) });

/** A model that doubles its input, in one call that is worth sharing. */
function doubler(pool) {
  const code = new WasmModuleBuilder(hostWasmTarget());
  const kernel = code.add(
    defineKernel("double", (k) => {
      const [from, to] = [k.input("x", "i32"), k.output("y", "i32")];
      k.parallel(COUNT, (i) => to.store(i, from.load(i).mul(2)));
    }),
  );
  const parameters = [{ offset: 0 }, { offset: x.byteLength }];
  const kernels = {
    kind: "kernels",
    code: code.finish({ sharedMemory: true }),
    arenaBytes: 2 * x.byteLength,
    scratchBytes: 0,
    constants: [],
    calls: [{ kernel, tasks: COUNT, parameters, label: "", multiplyAdds: 1e6, bytes: 0 }],
    inputs: [{ register: 0, offset: 0 }],
    outputs: [{ register: 1, offset: x.byteLength, type }],
  };
  const port = (name) => [{ name, ...type, position: 0 }];
  const functions = [{ instructions: [kernels], results: [{ register: 1 }] }];
  const main = { callee: 0, inputs: port("x"), outputs: port("y") };
  return instantiate({ functions, main, signatures: [], state: [], setup: [] }, {}, pool);
}

/** A model on two threads, whose worker runs `prelude` first. */
async function start(prelude = "") {
  let worker: Worker;
  const pool = new ThreadPool(2, (source, onReady, onEnd) => {
    worker = new Worker(`${prelude}; (${source})(require("node:worker_threads").parentPort)`, { eval: true });
    return worker.on("error", onEnd).on("exit", onEnd).once("message", onReady);
  });
  const model = doubler(pool);
  await pool.started;
  if (pool.threads > 1) await vi.waitUntil(() => pool.isReady(1), { timeout: 60_000 });
  return { model, worker };
}

/** A prelude that puts `body` in the place of the worker's kernel. */
const kernelThat = (body) => `WebAssembly.Instance = function () { return { exports: { kernel() { ${body} } } }; }`;

/** The calling thread may do all of a call's chunks itself, so this runs until the worker has taken one. */
function runUntilFailure(model) {
  for (;;) model.runSync([x]);
}

function expectToWorkAlone(model) {
  expect(model.threads).toBe(1);
  expect(model.runSync([x]).y.data).toEqual(doubled);
}

test("a worker and the calling thread give the whole result", async () => {
  const { model } = await start();
  for (let run = 0; run < 200; run++) {
    const { data } = model.runSync([x.map((value) => value + run)]).y;
    expect(data.every((value, i) => value === 2 * (i + run))).toBe(true);
  }
  expect(model.threads).toBe(2);
  model.dispose();
});

test("a worker that cannot start leaves one thread", async () => {
  expectToWorkAlone((await start("throw new Error('refused')")).model);
});

test("a host that refuses workers leaves one thread", async () => {
  const pool = new ThreadPool(3, () => {
    throw new Error("refused");
  });
  const model = doubler(pool);
  await pool.started;
  expectToWorkAlone(model);
});

test("a worker that ends between runs gives one error", async () => {
  const { model, worker } = await start();
  await worker.terminate();
  expect(() => model.runSync([x])).toThrow(lost("ended"));
  expectToWorkAlone(model);
});

test.each([
  ["throws", "throw new Error()", "failed in a kernel"],
  ["dies", "process.exit()", "stopped answering"],
])("a worker that %s in a kernel gives an error, not a hang", async (_, body, how) => {
  const { model } = await start(kernelThat(body));
  expect(() => runUntilFailure(model)).toThrow(lost(how));
  expectToWorkAlone(model);
});
