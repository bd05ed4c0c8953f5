import { describe, expect, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import { adder, denseLayer, fileOf, waves } from "./models.ts";
import { errorOf, floats, PLACES, valuesOf } from "./places.ts";
import { runScript } from "./script.ts";

const total = fileOf(...runningTotal("y"));
const add = async (stream, x) => (await valuesOf(stream.run(floats(x))))[0];

describe.each(PLACES)("%s", (_, load) => {
  test("each stream has its own state, from the first values", async () => {
    const model = await load(total);
    await add(model, 100);
    const [a, b] = [model.stream(), model.stream()];
    const sums = [add(a, 1), add(b, 10), add(a, 2), add(model, 100), add(b, 20)];
    expect(await Promise.all(sums)).toEqual([1, 10, 3, 200, 30]);
    expect([a.inputs, a.outputs]).toEqual([model.inputs, model.outputs]);
  });

  test("a reset touches one stream", async () => {
    const model = await load(total);
    const all = [model, model.stream(), model.stream()];
    const addToAll = () => Promise.all(all.map((stream) => add(stream, 1)));
    await addToAll();
    all[1].reset();
    expect(await addToAll()).toEqual([2, 1, 2]);
    model.reset();
    expect(await addToAll()).toEqual([1, 2, 3]);
  });

  test("a stream's signatures share its state", async () => {
    const signatures = [{ key: "add", inputs: { x: 1 }, outputs: { y: 3 } }];
    const model = await load(buildModel({ subgraphs: runningTotal("y"), signatures }));
    const stream = model.stream();
    const sums = [add(stream, 1), add(stream.signatures.add, 2), add(model.signatures.add, 10)];
    expect(await Promise.all(sums)).toEqual([1, 3, 10]);
  });

  test("a failed run leaves the state as it was", async () => {
    const stream = (await load(total)).stream();
    for (const sum of [1, 2]) {
      expect(await errorOf(() => stream.run(floats(50), { out: { y: floats() } }))).toMatch(/^InvalidShape/);
      expect(await add(stream, 1)).toBe(sum);
    }
  });

  test("disposing of a stream ends it alone, after the runs before", async () => {
    const model = await load(total);
    const [a, b] = [model.stream(), model.stream()];
    const sums = [add(a, 1), add(b, 2)];
    a.dispose();
    a[Symbol.dispose]();
    expect(await Promise.all([...sums, add(b, 2), add(model, 5)])).toEqual([1, 2, 4, 5]);
    for (const use of [() => add(a, 1), a.reset]) expect(await errorOf(use)).toMatch(/^Disposed: the stream/);
  });

  test("streams end with their model", async () => {
    const model = await load(total);
    const stream = model.stream();
    model.dispose();
    for (const use of [() => add(stream, 1), stream.reset, model.stream]) {
      expect(await errorOf(use)).toMatch(/^Disposed: the model/);
    }
    stream.dispose();
  });

  test("streams share the weights", async () => {
    const model = await load(denseLayer());
    const x = waves(128 * 128);
    const { y } = await model.run(x);
    const { memoryBytes } = model;
    for (let i = 0; i < 10; i++) expect((await model.stream().run(x)).y.data.join()).toBe(y.data.join());
    expect(model.memoryBytes).toBe(memoryBytes);
  });

  test("streams run a model of any length", async () => {
    const stream = (await load(adder([10, 20], -1))).stream();
    expect(await valuesOf(stream.run(floats(1, 2, 3, 4), { out: { y: new Float32Array(9) } }))).toEqual([
      11, 22, 13, 24,
    ]);
  });

  test("state counts towards memoryLimit until its stream is disposed of", async () => {
    const x = new Float32Array(50_000).fill(1);
    const model = await load(fileOf(...runningTotal("y", x.length)), { memoryLimit: 2 ** 21 });
    const streams = Array.from({ length: 12 }, model.stream);
    const errors = [];
    for (const stream of streams) errors.push(await errorOf(() => stream.run(x)));
    expect([errors[1], errors.at(-1)]).toEqual(["no error", expect.stringMatching(/^MemoryLimit/)]);
    streams[0].dispose();
    expect([(await streams.at(-1).run(x)).y.data.at(-1), (await streams[1].run(x)).y.data.at(-1)]).toEqual([1, 2]);
  });
});

describe.each([false, true])("with worker: %s", (worker) => {
  const file = fileOf(...runningTotal("y", 50_000));
  const start = `
    const load = () => loadModel(file, { worker: ${worker}, memoryLimit: 2 ** 21 });
    const x = new Float32Array(50_000).fill(1);`;

  test.each([
    ["streams", "model.stream().run(x)"],
    ["resident tensors", 'model.run(x, { keep: ["y"] })'],
  ])("dropped %s give their memory back", async (_, use) => {
    const script = `${start}
      const model = await load();
      const fits = () => ${use}.then(() => true, () => false);
      let count = 0;
      for (let round = 0; round < 1000 && count < 30; round++) await fits() ? count++ : await setTimeout(10).then(gc);
      console.log(count);`;
    expect(await runScript(file, script)).toBe(30);
  });

  test("a stream's and a tensor's functions outlive all else", async () => {
    const script = `${start}
      const { run } = await load().then((model) => model.stream());
      const { read } = await load().then(async (model) => (await model.run(x, { keep: ["y"] })).y);
      await run(x);
      for (let round = 0; round < 5; round++) await setTimeout(10).then(gc);
      console.log(JSON.stringify([(await run(x)).y.data[0], (await read()).data[0]]));`;
    expect(await runScript(file, script)).toEqual([2, 1]);
  });
});

test("streams and resident tensors work on a host with no FinalizationRegistry", async () => {
  const script = `
    delete globalThis.FinalizationRegistry;
    const { y } = (await loadModel(file)).stream().runSync(Float32Array.of(5), { keep: ["y"] });
    console.log(y.readSync().data[0]);`;
  expect(await runScript(total, script)).toBe(5);
});
