import { describe, expect, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import { adder, denseLayer, fileOf, unary, waves } from "./models.ts";
import { errorOf, floats, PLACES, valuesOf } from "./places.ts";
import { runScript } from "./script.ts";

const passing = (type) => fileOf({ tensors: [{ name: "y", shape: [2], ...type }], inputs: [0], outputs: [0] });
/** Gives `-x` as `y`, and `x` itself. */
const negateAndPass = fileOf({ ...unary({ name: "NEG" }), outputs: [1, 0] });
const read = async (resident) => [...(await resident.read()).data];

describe.each(PLACES)("%s", (_, load) => {
  test.each([ArrayBuffer, SharedArrayBuffer])("out fills a view of a %o, and nothing around it", async (Memory) => {
    const all = new Float32Array(new Memory(16)).fill(7);
    const view = all.subarray(1, 3);
    const { y } = await (await load(adder())).run(floats(1, 2), { out: { y: view } });
    expect(y.data).toBe(view);
    expect([y.shape, [...all]]).toEqual([
      [1, 2],
      [7, 11, 22, 7],
    ]);
  });

  test("a longer array gets the output at its start", async () => {
    const [model, room] = [await load(adder([10, 20], -1)), floats(7, 7, 7, 7, 7)];
    await model.run(floats(1, 2, 3, 4), { out: { y: room } });
    const { y } = await model.run(floats(5, 6), { out: { y: room } });
    expect(y.data.buffer).toBe(room.buffer);
    expect([[...y.data], [...room]]).toEqual([
      [15, 26],
      [15, 26, 13, 24, 7],
    ]);
  });

  test("out takes an earlier result, and runs that overlap fill their own arrays", async () => {
    const model = await load(adder());
    const outs = [await model.run(floats(0, 0)), await model.run(floats(0, 0))];
    for (const x of [1, 3]) await Promise.all(outs.map((out, i) => model.run(floats(x + i, 0), { out })));
    expect(outs.map(({ y }) => y.data[0])).toEqual([13, 14]);
  });

  test("out takes the pixels of a canvas", async () => {
    const pixels = new Uint8ClampedArray(2);
    const { y } = await (await load(passing({ type: "uint8" }))).run(Uint8Array.of(1, 255), { out: { y: pixels } });
    expect([[...pixels], y.data]).toEqual([[1, 255], Uint8Array.of(1, 255)]);
  });

  test("an input's array can take an output, though the input is another", async () => {
    const model = await load(negateAndPass);
    const [x, other] = [floats(1, 2), floats(0, 0)];
    await model.run(x, { out: { y: x, x: other } });
    expect([...x, ...other]).toEqual([-1, -2, 1, 2]);
    expect([...(await model.run(x, { out: { y: x } })).x.data, ...x]).toEqual([-1, -2, 1, 2]);
  });

  test("one tensor goes to each of its outputs", async () => {
    const model = await load(fileOf({ ...unary({ name: "NEG" }), outputs: [1, 1, 1, 1] }));
    const [a, b, c, d] = model.outputs.map(({ name }) => name);
    const array = floats(0, 0);
    const outputs = await model.run(floats(1, 2), { out: { [b]: array }, keep: [c, d] });
    outputs[a].data.fill(9);
    outputs[c].dispose();
    await model.run(floats(5, 6), { keep: [a] });
    expect([...array, ...(await read(outputs[d]))]).toEqual([-1, -2, -1, -2]);
  });

  test("outputs go by their aliases too", async () => {
    const signatures = [{ key: "main", inputs: { value: 0 }, outputs: { result: 1 } }];
    const model = await load(buildModel({ subgraphs: [unary({ name: "NEG" })], signatures }));
    const { y, result } = await model.run(floats(1, 2), { keep: ["result"] });
    expect(result).toBe(y);
    const array = floats(0, 0);
    await model.signatures.main.run(y, { out: { result: array } });
    expect([...array]).toEqual([1, 2]);
  });

  test("a resident tensor never changes, and is an input in any form and stream", async () => {
    const model = await load(adder([10, 20], -1));
    const { y } = await model.run(floats(1, 2), { keep: ["y"] });
    expect([y.dtype, y.shape, y.data]).toEqual(["float32", [1, 2], undefined]);
    await model.run(waves(100_000));
    (await y.read()).data.fill(0);
    y.shape[0] = 1000;
    for (const x of [y, [y], { x: y }]) expect(await valuesOf(model.stream().run(x))).toEqual([21, 42]);
    expect(await y.read()).toEqual({ dtype: "float32", shape: [1, 2], data: floats(11, 22) });
  });

  test("outputs keep their quantization", async () => {
    const model = await load(passing({ type: "int8", quantization: { scale: [0.5], zeroPoint: [3] } }));
    const { y } = await model.run(Int8Array.of(1, 2), { keep: ["y"] });
    const results = [y, await y.read(), (await model.run(y, { out: { y: new Int8Array(2) } })).y];
    for (const { quantization } of results) expect(quantization).toEqual({ scale: 0.5, zeroPoint: 3 });
  });

  test("a chain of resident tensors gives what plain ones do, in level memory", async () => {
    const model = await load(denseLayer());
    let [plain, kept] = [await model.run(waves(128 * 128)), await model.run(waves(128 * 128), { keep: ["y"] })];
    const sizes = [];
    for (let i = 0; i < 8; i++) {
      const running = model.run(kept.y, { keep: ["y"] });
      kept.y.dispose();
      [plain, kept] = [await model.run(plain.y), await running];
      sizes.push(model.memoryBytes);
    }
    expect((await read(kept.y)).join()).toBe(plain.y.data.join());
    expect(new Set(sizes).size).toBe(1);
  });

  test("a resident tensor is refused after its end, and in another model", async () => {
    const [model, other] = [await load(adder()), await load(adder())];
    const keep = async () => (await model.run(floats(1, 2), { keep: ["y"] })).y;
    const [a, b] = [await keep(), await keep()];
    expect(await errorOf(() => other.run(a))).toMatch(/^InvalidArgument: input "x".*read\(\)/);
    a.dispose();
    a[Symbol.dispose]();
    for (const use of [a.read, () => model.run(a)]) expect(await errorOf(use)).toMatch(/^Disposed: .*resident tensor/);
    expect(await read(b)).toEqual([11, 22]);
    model.dispose();
    expect(await errorOf(b.read)).toMatch(/^Disposed: the model/);
    b.dispose();
  });

  test("a resident tensor must fit its input", async () => {
    const tensors = [
      { name: "x", shape: [2] },
      { name: "y", type: "int32" as const, shape: [2] },
    ];
    const model = await load(fileOf({ ...unary({ name: "CAST" }), tensors }));
    const { y } = await model.run(floats(1, 2), { keep: ["y"] });
    expect(await errorOf(() => model.run(y))).toMatch(/^InvalidType: input "x".*got int32/);
  });

  test("bad options are refused by name, and write nothing", async () => {
    const model = await load(negateAndPass);
    const y = floats(7, 7, 7);
    for (const [options, message] of [
      [{ out: { y, z: y } }, /^UnknownOutput: .*"z".*"y", "x"/],
      [{ keep: ["z"] }, /^UnknownOutput/],
      [{ out: { y, x: floats(0) } }, /^InvalidShape: output "x".*only 1/],
      [{ out: { y, x: new Int32Array(2) } }, /^InvalidType: output "x".*Float32Array/],
      [{ out: { y: [0, 0] } }, /^InvalidType/],
      [{ out: { y: null } }, /^InvalidType/],
      [{ out: { y: new DataView(y.buffer) } }, /^InvalidType/],
      [{ out: { y, x: y.subarray(1) } }, /^InvalidArgument: .*"y" and "x" overlap/],
      [{ out: { y }, keep: ["y"] }, /^InvalidArgument: .*"y" is named twice/],
      ...[y, [y], new Map([["y", y]]), null].map((out) => [{ out }, /^InvalidArgument: out/]),
      [{ keep: "y" }, /^InvalidArgument: keep/],
    ]) {
      expect(await errorOf(() => model.run(floats(1, 2), options))).toMatch(message);
    }
    expect([[...y], await valuesOf(model.run(floats(1, 2)))]).toEqual([
      [7, 7, 7],
      [-1, -2],
    ]);
  });

  test("strings are always new", async () => {
    const model = await load(passing({ type: "string" }));
    expect(await errorOf(() => model.run(["a", "b"], { keep: ["y"] }))).toMatch(/^InvalidType: .*strings/);
    expect(await valuesOf(model.run(["a", "b"], {}))).toEqual(["a", "b"]);
  });
});

test("a worker says so if an array in out is taken away during the run", async () => {
  const [, load] = PLACES.at(-1);
  const [model, y] = [await load(adder()), floats(0, 0)];
  const running = model.run(floats(1, 2), { out: { y } });
  structuredClone(y, { transfer: [y.buffer] });
  expect(await errorOf(() => running)).toMatch(/^InvalidShape: .*"y" was detached/);
});

describe.each([false, true])("with worker: %s, a warm frame", (worker) => {
  /** The most by which a frame raises the bytes in the calling thread's buffers. A collection can only lower them. */
  const growth = (file, frame) =>
    runScript(
      file,
      `const model = await loadModel(file, { worker: ${worker} });
      const [x, y] = [new Float32Array(4096), new Float32Array(4096)];
      let made = 0;
      const counting = { construct: (Class, args) => (typeof args[0] === "number" && made++, new Class(...args)) };
      const frame = async () => ${frame};
      for (let i = 0; i < 3; i++) await frame();
      globalThis.ArrayBuffer = new Proxy(ArrayBuffer, counting);
      let most = 0;
      for (let i = 0; i < 50; i++) {
        const before = process.memoryUsage().arrayBuffers;
        await frame();
        most = Math.max(most, process.memoryUsage().arrayBuffers - before);
      }
      console.log(Math.max(most, made));`,
    );
  const stateful = fileOf(...runningTotal("y", 4096));

  test.each([
    ["out", "model.run(x, { out: { y } })"],
    ["keep", '(await model.run(x, { keep: ["y"] })).y.dispose()'],
  ])("with %s allocates no buffer", async (_, frame) => {
    for (const file of [stateful, adder([1, 2], -1)]) expect(await growth(file, frame)).toBe(0);
  });

  test("with neither allocates", async () => {
    expect(await growth(stateful, "model.run(x)")).toBeGreaterThan(0);
  });
});
