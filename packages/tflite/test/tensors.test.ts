import { packStrings, stridesOf } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readTflite } from "../src/index.ts";
import { buildModel, type LevelSpec, type TensorSpec } from "./build-model.ts";
import { failure, read, readValue } from "./helpers.ts";

describe("constants", () => {
  test.each<[TensorSpec, unknown]>([
    [{ type: "int64", shape: [2], data: BigInt64Array.of(-1n, 2n ** 60n) }, BigInt64Array.of(-1n, 2n ** 60n)],
    [{ type: "float16", shape: [], data: Uint16Array.of(0x3c00) }, Uint16Array.of(0x3c00)],
    [{ type: "complex64", shape: [1], data: Float32Array.of(1, 2) }, Float32Array.of(1, 2)],
    [{ type: "bool", shape: [3], data: Uint8Array.of(0, 1, 255) }, Uint8Array.of(0, 1, 1)],
    [{ type: "int4", shape: [3], data: Uint8Array.of(0xf7, 0x08) }, Int8Array.of(7, -1, -8)],
    [{ type: "string", shape: [2], data: packStrings(["é", ""]) }, ["é", ""]],
    [{ type: "string", shape: [0] }, []],
    [{ type: "int32", shape: [3, 0] }, new Int32Array()],
  ])("decodes case %#", (spec, data) => {
    expect(readValue(spec).read?.()).toEqual({ dtype: spec.type, shape: spec.shape, data });
  });

  test("data is a view when it is aligned, and a copy when not", () => {
    const file = buildModel({ subgraphs: [{ tensors: [{ shape: [2], data: Float32Array.of(1, 2) }] }] });
    for (const offset of [0, 1, 2, 4]) {
      const memory = new Uint8Array(file.length + offset);
      memory.set(file, offset);
      const data = readTflite(memory.subarray(offset)).subgraphs[0].values[0].read?.().data as Float32Array;
      expect([...data]).toEqual([1, 2]);
      expect(data.buffer === memory.buffer).toBe(offset % 4 === 0);
    }
  });

  test("data may follow the flatbuffer", () => {
    const file = new Uint8Array(1002);
    file.set(
      buildModel({
        buffers: [[undefined, 1000n, 2n]],
        subgraphs: [{ tensors: [{ type: "uint8", shape: [2], buffer: 1 }] }],
      }),
    );
    file.set([7, 9], 1000);
    expect(readTflite(file).subgraphs[0].values[0].read?.().data).toEqual(Uint8Array.of(7, 9));
    expect(failure(() => readTflite(file.subarray(0, 1001)))).toMatch("truncated");
  });

  test("an empty input or result is no constant", () => {
    const operators = [{ name: "RELU", inputs: [0], outputs: [1] }];
    const { values } = read({ tensors: [{ shape: [0] }, { shape: [0] }], operators, inputs: [0] }).subgraphs[0];
    expect(values.map((value) => value.read)).toEqual([undefined, undefined]);
  });

  test.each<[TensorSpec, number[]]>([
    [{ data: Float32Array.of(1, 2, 3, 4) }, [1, 2, 3]],
    [{ type: "bool", data: Uint8Array.of(1, 0, 2, 1) }, [1, 0, 1]],
    [{ type: "int4", data: Uint8Array.of(0x21, 0x43, 0x65) }, [1, 2, 3]],
  ])("a buffer may be longer than its tensor, case %#", (tensor, expected) => {
    expect([...(readValue({ ...tensor, shape: [3] }).read?.().data ?? [])]).toEqual(expected);
  });

  test.each<[TensorSpec, RegExp]>([
    [{ name: "w", shape: [3], data: new Float32Array(2) }, /^InvalidModel.*needs 12 bytes, but has 8.*tensor "w"/],
    [{ type: "int4", shape: [3], data: new Uint8Array(1) }, /^InvalidModel.*needs 2 bytes/],
    [{ name: "w", shape: [3], externalBuffer: 1 }, /^UnsupportedModel: the weights are in another file.*tensor "w"/],
    [{ type: "string", shape: [2], data: packStrings(["a"]) }, /^InvalidModel.*expected 2 strings/],
    [{ shape: [-1, -1], data: new Float32Array(1) }, /^InvalidModel.*shape/],
    [{ shape: [-2] }, /^InvalidModel.*shape/],
    [{ buffer: 5 }, /^InvalidModel.*buffer 5/],
    [{ shape: Array(17).fill(1) }, /^LimitExceeded.*rank 17/],
    [{ type: "complex128" }, /^UnsupportedModel.*type 11/],
  ])("refuses case %# while reading the file", (spec, message) => {
    expect(failure(() => readValue(spec))).toMatch(message);
  });
});

test("dynamic dimensions are -1, and an input keeps its example", () => {
  const dynamic = { shape: [1, 8], shapeSignature: [-1, 8] };
  const { values } = read({ tensors: [dynamic, dynamic, { shape: [1] }], inputs: [0, 2] }).subgraphs[0];
  expect(values.map(({ shape, exampleShape }) => [shape, exampleShape])).toEqual([
    [
      [-1, 8],
      [1, 8],
    ],
    [[-1, 8], undefined],
    [[1], undefined],
  ]);
});

describe("quantization", () => {
  const quantized = (quantization: TensorSpec["quantization"], spec: TensorSpec = {}) =>
    readValue({ type: "int8", shape: [3, 2], quantization, ...spec }).quantization;

  test("one scale is per tensor, and several are per channel", () => {
    expect(quantized({ scale: [0.5], zeroPoint: [-3], axis: 3 })).toEqual({ scale: 0.5, zeroPoint: -3 });
    expect(quantized({ scale: [1, 2], zeroPoint: [3, 4], axis: 1 })).toEqual({
      scale: [1, 2],
      zeroPoint: [3, 4],
      axis: 1,
    });
    expect(quantized({ scale: [1, 2], zeroPoint: [3], axis: 1 })?.zeroPoint).toEqual([3, 3]);
  });

  test("the quirks of real files are mended", () => {
    expect(quantized({ scale: [1, 2], axis: 3 }, { shape: [2] })).toEqual({
      scale: [1, 2],
      zeroPoint: [0, 0],
      axis: 0,
    });
    expect(quantized({ scale: [0, 2], axis: 1 })?.scale).toEqual([2 ** -80, 2]);
    expect(quantized({ min: [0] })).toBeUndefined();
    expect(quantized({ scale: [0], zeroPoint: [0] })).toBeUndefined();
    expect(quantized({ scale: [1] }, { type: "float32" })).toBeUndefined();
  });

  test.each([
    { scale: [-1] },
    { scale: [Number.NaN] },
    { scale: [1, 2] },
    { scale: [1, 2], axis: 2 },
    { scale: [1], zeroPoint: [0, 0] },
    { scale: [1], zeroPoint: [2 ** 40] },
  ])("refuses %j", (quantization) => {
    expect(failure(() => quantized(quantization))).toMatch(/^InvalidModel/);
  });

  test.each([
    [1, "custom quantization"],
    [3, "multi-axis quantization"],
    [4, "quantization of kind 4"],
  ])("refuses details of kind %i, which override the scale", (details, name) => {
    expect(failure(() => quantized({ details, scale: [1] }))).toMatch(`UnsupportedModel: ${name} is not supported`);
  });
});

describe("sparse tensors", () => {
  const layouts = fc.integer({ min: 1, max: 3 }).chain((rank) => {
    const axes = [...Array(rank).keys()];
    return fc.subarray(axes).chain((blockMap) =>
      fc.record({
        blockMap: fc.constant(blockMap),
        outer: fc.shuffledSubarray(axes, { minLength: rank }),
        inner: fc.shuffledSubarray(
          blockMap.map((_, block) => rank + block),
          { minLength: blockMap.length },
        ),
        sizes: fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 6, maxLength: 6 }),
        compress: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
        pattern: fc.array(fc.oneof(fc.constant(0), fc.integer({ min: -999, max: 999 })), { minLength: 1 }),
      }),
    );
  });

  test("any order, blocks and mix of levels comes out dense", () => {
    fc.assert(
      fc.property(layouts, ({ blockMap, outer, inner, sizes, compress, pattern }) => {
        const rank = outer.length;
        const blockSize = (axis: number) => (blockMap.includes(axis) ? sizes[rank + blockMap.indexOf(axis)] : 1);
        const shape = outer.map((_, axis) => sizes[axis] * blockSize(axis));
        const strides = stridesOf(shape);
        const dense = Int16Array.from({ length: shape[0] * strides[0] }, (_, index) => pattern[index % pattern.length]);
        const order = [...outer, ...inner];
        const coordinate = (index: number, id: number) => {
          const axis = id < rank ? id : blockMap[id - rank];
          const position = Math.floor(index / strides[axis]) % shape[axis];
          return id < rank ? Math.floor(position / blockSize(axis)) : position % blockSize(axis);
        };
        // Each level splits the groups of elements by one coordinate; a compressed one drops groups of zeros.
        let groups = [[...dense.keys()]];
        const levels = order.map((id, level): LevelSpec => {
          const [segments, indices] = [[0], [] as number[]];
          groups = groups.flatMap((group) => {
            const parts = [...Array(sizes[id]).keys()].flatMap((position) => {
              const part = group.filter((index) => coordinate(index, id) === position);
              if (id < rank && compress[level] && part.every((index) => dense[index] === 0)) return [];
              indices.push(position);
              return [part];
            });
            segments.push(indices.length);
            return parts;
          });
          if (id >= rank || !compress[level]) return sizes[id];
          return { segments: (level ? Uint16Array : Int32Array).from(segments), indices: Uint8Array.from(indices) };
        });
        const data = Int16Array.from(groups, ([index]) => dense[index]);
        const value = readValue({ type: "int16", shape, data, sparsity: { order, blockMap, levels } });
        expect(value.read?.()).toEqual({ dtype: "int16", shape, data: dense });
      }),
    );
  });

  const rows = (segments: number[], indices: number[]) => [
    2,
    { segments: Int32Array.from(segments), indices: Int32Array.from(indices) },
  ];
  const good = { order: [0, 1], levels: rows([0, 1, 2], [2, 0]) };
  const sparse = (sparsity: TensorSpec["sparsity"], shape = [2, 3]) =>
    readValue({ shape, data: Float32Array.of(5, 6), sparsity });

  test("compressed rows", () => {
    expect(sparse(good).read?.().data).toEqual(Float32Array.of(0, 0, 5, 6, 0, 0));
  });

  test.each([
    { order: [0, 0] },
    { order: [0] },
    { levels: [3, good.levels[1]] },
    { levels: rows([0, 1, 2], [3, 0]) },
    { levels: rows([0, 1, 2], [-1, 0]) },
    { levels: rows([0, 3, 2], [2, 0]) },
    { levels: rows([0, 2], [2, 0]) },
    { levels: rows([0, 1, 3], [2, 0, 1]) },
    { order: [0, 1, 2], blockMap: [1], levels: [...good.levels, 2] },
    { order: [0, 1, 2], blockMap: [2], levels: [...good.levels, 1] },
  ])("refuses layout %#", (change) => {
    expect(failure(() => sparse({ ...good, ...change }))).toMatch(/^InvalidModel/);
  });

  test("the dense size is limited", () => {
    expect(failure(() => sparse(good, [2, 2 ** 30]))).toMatch(/^LimitExceeded/);
  });
});
