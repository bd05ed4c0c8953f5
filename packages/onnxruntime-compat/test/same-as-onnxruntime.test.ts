// Each program runs on this package and on onnxruntime-web, and must give the same or fail on both.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KernletError } from "kernlet";
import * as theirs from "onnxruntime-web";
import { describe, expect, test } from "vitest";
import { externalAdder, unaryOnnx } from "../../onnx/test/build-model.ts";
import * as ours from "../src/index.ts";
import { arithmetic, cast, identity } from "./models.ts";

theirs.env.wasm.numThreads = 1;
theirs.env.logLevel = "fatal";

function plain(value) {
  if (value?.dims) return { data: value.location === "none" || value.data, location: value.location, ...value };
  if (Array.isArray(value)) return value.map(plain);
  if (value?.constructor !== Object) return value;
  return Object.entries(value).map(([name, item]) => [name, plain(item)]);
}

const same = (programs) =>
  test.each(Object.entries(programs))("%s", async (_, program) => {
    expect(plain(await program(ours))).toEqual(plain(await program(theirs)));
  });

const refused = (programs) =>
  test.each(Object.entries(programs))("refuses %s", async (_, program) => {
    await expect((async () => program(theirs))()).rejects.toThrow();
    await expect((async () => program(ours))()).rejects.toThrow(KernletError);
  });

test("every export is there, by name and in the default one", () => {
  const names = Object.keys(theirs).filter((name) => name !== "default");
  expect(Object.keys(ours)).toEqual(expect.arrayContaining(names));
  expect(Object.keys(ours.default)).toEqual(expect.arrayContaining(names));
});

describe("Tensor", () => {
  const numeric = [
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "bool",
  ];
  const arrays = [Float32Array, Float64Array, Int8Array, Int16Array, Int32Array, BigInt64Array, Uint8Array];
  arrays.push(Uint8ClampedArray, Uint16Array, Uint32Array, BigUint64Array);
  const disposed = ({ Tensor }) => {
    const tensor = new Tensor("int8", [1]);
    tensor.dispose();
    return tensor;
  };
  same({
    "from plain numbers": ({ Tensor }) => numeric.map((type) => new Tensor(type, [1, 0, 300, -1], [2, 2])),
    "from an array alone": ({ Tensor }) => arrays.map((array) => new Tensor(new array(2))),
    "from strings and booleans": ({ Tensor }) => [new Tensor(["a", "b"], [2, 1]), new Tensor([true, false])],
    "from bigints": ({ Tensor }) => new Tensor("int64", [2n ** 60n, -1n]),
    "from a Buffer and clamped bytes": ({ Tensor }) =>
      [Buffer.of(1), Uint8ClampedArray.of(1)].map((data) => new Tensor("uint8", data)),
    "from float16 bits": ({ Tensor }) => new Tensor("float16", Uint16Array.of(0x3c00)),
    "from packed values": ({ Tensor }) => new Tensor("int4", Uint8Array.of(0x21, 3), [3]),
    "as a scalar, and empty": ({ Tensor }) => [new Tensor("int32", [7], []), new Tensor("int32", [], [2, 0])],
    "from a pinned buffer": ({ Tensor }) => Tensor.fromPinnedBuffer("int32", Int32Array.of(1, 2)),
    "after dispose": disposed,
    "as a structured clone": ({ Tensor }) => Object.entries(structuredClone(new Tensor("int8", [1]))).sort(),
    async "shares its array"({ Tensor }) {
      const data = Float32Array.of(1, 2);
      const reshaped = new Tensor(data).reshape([2, 1]);
      return [reshaped, reshaped.data === data, (await reshaped.getData()) === data];
    },
    async "over a GPU buffer"({ Tensor }) {
      const calls = [];
      const transfers = { download: async () => Int32Array.of(5), dispose: () => calls.push("dispose") };
      const tensor = Tensor.fromGpuBuffer({ size: 4 }, { dataType: "int32", dims: [1], ...transfers });
      calls.push(tensor.location, tensor.gpuBuffer, await tensor.getData(true), tensor.location, tensor.data);
      tensor.dispose();
      return calls;
    },
    "over a texture": ({ Tensor }) => Tensor.fromTexture({}, { width: 2, height: 3 }).reshape([24]).location,
  });
  refused({
    "an unknown type": ({ Tensor }) => new Tensor("constructor", [1]),
    "another type's array": ({ Tensor }) => new Tensor("float32", Int32Array.of(1)),
    "numbers with no type": ({ Tensor }) => new Tensor([1, 2]),
    "an empty array with no type": ({ Tensor }) => new Tensor([]),
    "a fraction as int64": ({ Tensor }) => new Tensor("int64", [0.5]),
    "plain numbers as int4": ({ Tensor }) => new Tensor("int4", [1]),
    "bytes as strings": ({ Tensor }) => new Tensor("string", Uint8Array.of(1)),
    "too few values": ({ Tensor }) => new Tensor("int8", [1], [2]),
    "negative dims": ({ Tensor }) => new Tensor("int8", [1], [-1, -1]),
    "dims that are no array": ({ Tensor }) => new Tensor("int8", [1], 1),
    "nothing at all": ({ Tensor }) => new Tensor(),
    "a reshape to another size": ({ Tensor }) => new Tensor("int8", [1]).reshape([2]),
    "data after dispose": (ort) => disposed(ort).data,
    "getData after dispose": (ort) => disposed(ort).getData(),
    "the gpuBuffer of a plain tensor": ({ Tensor }) => new Tensor("int8", [1]).gpuBuffer,
    "data that is on a GPU": ({ Tensor }) => Tensor.fromGpuBuffer({}, { dims: [1] }).data,
  });
});

describe("InferenceSession", () => {
  const pair = ({ Tensor }, ...values) => new Tensor("float32", values, [values.length / 2, 2]);
  const feeds = (ort) => ({ a: pair(ort, 1, 2), b: pair(ort, 10, 20) });
  const create = (ort, ...args) => ort.InferenceSession.create(...(args.length > 0 ? args : [arithmetic]));
  const runFrom = async (ort, ...args) => (await create(ort, ...args)).run(feeds(ort));
  const runWith = async (ort, ...args) => (await create(ort)).run(feeds(ort), ...args);
  const echo = async (ort, type, data, dims) =>
    (await create(ort, identity(type))).run({ x: new ort.Tensor(type, data, dims) });
  const described = ({ inputNames, outputNames, inputMetadata, outputMetadata }) => [
    [inputNames, outputNames],
    [...inputMetadata, ...outputMetadata].map(({ name, isTensor, type, shape }) => [name, isTensor, type, shape]),
  ];
  const padded = Uint8Array.of(9, 9, 9, ...arithmetic, 9).buffer;
  const path = join(mkdtempSync(join(tmpdir(), "kernlet-compat-")), "model.onnx");
  writeFileSync(path, arithmetic);
  const weights = new Uint8Array(Float32Array.of(10, 20).buffer);
  const withWeights = async (ort, file) =>
    (await create(ort, externalAdder("w.bin"), { externalData: [file] })).run({ x: pair(ort, 1, 2) });

  same({
    "from bytes": (ort) => runFrom(ort, arithmetic),
    "from a buffer": (ort) => runFrom(ort, arithmetic.slice().buffer, {}),
    "from a part of a buffer": (ort) => runFrom(ort, padded, 3, arithmetic.length, {}),
    "from the rest of a buffer": (ort) => runFrom(ort, padded.slice(0, -1), 3),
    "from a path": (ort) => runFrom(ort, path),
    "with options that only tune": (ort) =>
      runFrom(ort, arithmetic, {
        executionProviders: [{ name: "wasm" }],
        graphOptimizationLevel: "disabled",
        enableCpuMemArena: false,
        extra: { session: { disable_prepacking: "1", set_denormal_as_zero: "0" } },
      }),
    "with external data": (ort) => withWeights(ort, { path: "w.bin", data: weights }),
    "with external data in a Blob, under ./": (ort) => withWeights(ort, { path: "./w.bin", data: new Blob([weights]) }),
    metadata: async (ort) => described(await create(ort)),
    "metadata with overrides": async (ort) =>
      described(await create(ort, arithmetic, { freeDimensionOverrides: { batch: 3 } })),
    "metadata of a scalar": async (ort) => described(await create(ort, unaryOnnx("Neg", []))),
    "with run options": (ort) => runWith(ort, { tag: "one", terminate: false }),
    "with fetches by name": (ort) => runWith(ort, ["negated"], {}),
    "with fetches as an object": (ort) => runWith(ort, { sum: null }),
    async "with outputs that outlive it"(ort) {
      const session = await create(ort);
      const first = await session.run(feeds(ort));
      const second = await session.run({ a: first.sum, b: first.sum });
      await session.release();
      return [first, second];
    },
    "with another package's tensors": async (ort) => (await create(ort)).run(feeds(theirs)),
    "with strings": (ort) => echo(ort, "string", ["a", "é"]),
    "with int64": (ort) => echo(ort, "int64", [-5n]),
    "with booleans": (ort) => echo(ort, "bool", [true, false]),
    "with float16": (ort) => echo(ort, "float16", Uint16Array.of(0x3c00, 0xc000)),
    "with an empty tensor": (ort) => echo(ort, "float32", [], [0]),
    "with packed values in": async (ort) =>
      (await create(ort, cast("int4", "int32", 6))).run({ x: new ort.Tensor("int4", Uint8Array.of(0x7f, 8), [3]) }),
  });
  refused({
    "a number as the model": (ort) => create(ort, 1),
    "options that are no object": (ort) => create(ort, arithmetic, "fast"),
    "an offset outside the buffer": (ort) => create(ort, padded, padded.byteLength),
    "a length outside the buffer": (ort) => create(ort, padded, 3, padded.byteLength),
    "a damaged model": (ort) => create(ort, arithmetic.slice(0, 20)),
    "missing external data": (ort) => create(ort, externalAdder("absent.bin")),
    "a negative override": (ort) => create(ort, arithmetic, { freeDimensionOverrides: { batch: -1 } }),
    "an input against an override": (ort) => runFrom(ort, arithmetic, { freeDimensionOverrides: { batch: 3 } }),
    "feeds as a list": async (ort) => (await create(ort)).run(Object.values(feeds(ort))),
    "a missing feed": async (ort) => (await create(ort)).run({ a: pair(ort, 1, 2) }),
    "a bare array as a feed": async (ort) => (await create(ort)).run({ ...feeds(ort), a: Float32Array.of(1, 2) }),
    "a feed of another type": async (ort) =>
      (await create(ort, identity("int32"))).run({ x: new ort.Tensor("int8", [1]) }),
    "a feed of another shape": async (ort) => (await create(ort, identity("float32"))).run({ x: pair(ort, 1, 2) }),
    "no fetches": (ort) => runWith(ort, []),
    "null as fetches": (ort) => runWith(ort, null),
    "an unknown fetch": (ort) => runWith(ort, ["product"]),
    "a fetch of another shape": (ort) => runWith(ort, { sum: pair(ort, 0, 0, 0, 0) }),
    terminate: (ort) => runWith(ort, { terminate: true }),
    async "a run after release"(ort) {
      const session = await create(ort);
      await session.release();
      return session.run(feeds(ort));
    },
    "an unknown log level": ({ env }) => Object.assign(env, { logLevel: "loud" }),
  });
});
