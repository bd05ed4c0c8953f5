import { spawnSync } from "node:child_process";
import { loadModel } from "kernlet";
import { expect, test, vi } from "vitest";
import { adder, failure, fileOf } from "../../kernlet/test/models.ts";
import { floats, valuesOf } from "../../kernlet/test/places.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import { litterIn, spyCompiler, useNative } from "./support.ts";

const newFolder = useNative();

/** A loader with a cache and a compiler of its own. A build that blocked the thread would never end while that waits. */
function fresh() {
  const [cache, spy] = [newFolder(), spyCompiler(newFolder())];
  // Unoptimised, the addon builds sooner.
  const native = { cache, compiler: spy.compiler, flags: ["-O0"] };
  return { cache, spy, load: (file, options = {}) => loadModel(file, { device: "native", native, ...options }) };
}

/** Adds `x` to a total, where `x` has an open length and so is compiled for in a run. */
function openTotal() {
  const [main, setup] = runningTotal("y");
  main.tensors[1] = { name: "x", shape: [1], shapeSignature: [-1] };
  return fileOf(main, setup);
}

const isRunning = (id) => /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", `${id}`], { encoding: "utf8" }).stdout);

test("runs that wait for the compiler have read their inputs, and keep their order with resets and disposals", async () => {
  const { spy, load } = fresh();
  const model = await load(openTotal());
  const stream = model.stream();
  spy.start("waits");
  const x = floats(0);
  const add = (own, value) => valuesOf(own.run(x.fill(value)));
  const sums = [add(model, 1), add(model, 2), add(stream, 10), add(stream, 20)];
  model.reset();
  stream.dispose();
  sums.push(add(model, 4));
  await spy.waiting();
  sums.push(add(model, 8));
  x.fill(-1);
  spy.stop("waits");
  expect((await Promise.all(sums)).flat()).toEqual([1, 3, 10, 30, 4, 12]);
});

test("runSync comes after the runs that wait", async () => {
  const model = await fresh().load(openTotal());
  const first = valuesOf(model.run(floats(1)));
  const second = [...model.runSync(floats(2)).y.data];
  expect([await first, second, await valuesOf(model.run(floats(4)))]).toEqual([[1], [3], [7]]);
  model.dispose();
});

test("a run that waits can read a kept tensor that has been disposed of since", async () => {
  const { load } = fresh();
  const model = await load(adder([10, 20], -1));
  const { y } = await model.run(floats(1, 2), { keep: ["y"] });
  const runs = [model.run(floats(0, 0, 0, 0), { keep: ["y"] }), model.run(y)];
  y.dispose();
  expect(await valuesOf(runs[1])).toEqual([21, 42]);
});

test("a failed build fails its run alone", async () => {
  const { spy, load, cache } = fresh();
  const model = await load(adder([10, 20], -1));
  await model.run(floats(1, 2));
  spy.start("fails");
  const [unbuilt, ready] = [failure(model.run(floats(1, 2, 3, 4))), valuesOf(model.run(floats(3, 4)))];
  expect([await unbuilt, await ready]).toEqual([expect.stringMatching(/^DeviceUnavailable: .*out of order/), [13, 24]]);
  expect(() => model.runSync(floats(1, 2, 3, 4))).toThrow(/out of order/);
  spy.stop("fails");
  expect([await valuesOf(model.run(floats(1, 2, 3, 4))), litterIn(cache)]).toEqual([[11, 22, 13, 24], []]);
});

test("dispose ends a build, and the runs that wait", async () => {
  const { spy, load, cache } = fresh();
  const model = await load(adder([10, 20], -1));
  spy.start("waits");
  const runs = [0, 1].map(() => failure(model.run(floats(1, 2))));
  const id = await spy.waiting();
  expect(isRunning(id)).toBe(true);
  model.dispose();
  expect(await Promise.all(runs)).toEqual(Array(2).fill("Disposed: the model has been disposed"));
  expect(litterIn(cache)).toEqual([]);
  await vi.waitUntil(() => !isRunning(id), { timeout: 60_000 });
});

/** Its variable's first value comes from a kernel. */
function computedTotal() {
  const [main, setup] = runningTotal("y");
  setup.tensors.push({ shape: [1] }, { shape: [1] });
  setup.operators.push(
    { name: "READ_VARIABLE", inputs: [0], outputs: [2] },
    { name: "COS", inputs: [2], outputs: [3] },
    { name: "ASSIGN_VARIABLE", inputs: [0, 3] },
  );
  return fileOf(main, setup);
}

test.each([
  ["the addon", undefined, adder()],
  ["a model", adder([10, 20], -1), adder()],
  ["a model's initializer", adder([10, 20], -1), computedTotal()],
])("a signal ends the build of %s", async (_, earlier, file) => {
  const { spy, load, cache } = fresh();
  if (earlier) await load(earlier);
  spy.start("waits");
  const controller = new AbortController();
  const loading = load(file, { signal: controller.signal }).catch((error) => error);
  const id = await spy.waiting();
  controller.abort("enough");
  expect(await loading).toBe("enough");
  await vi.waitUntil(() => !isRunning(id) && litterIn(cache).length === 0, { timeout: 60_000 });
});

test("an initializer's kernels run at load", async () => {
  const model = await loadModel(computedTotal(), { device: "native" });
  expect(await valuesOf(model.run(floats(2)))).toEqual([3]);
});
