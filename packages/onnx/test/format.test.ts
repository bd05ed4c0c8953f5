import { compile } from "@kernlet/compiler";
import { externalFiles, readOnnx } from "@kernlet/onnx";
import { instantiate } from "@kernlet/runtime";
import { tensor } from "@kernlet/tensor-types";
import { describe, expect, test } from "vitest";
import {
  attribute,
  block,
  buildOnnx,
  double,
  elsewhere,
  float,
  graph,
  int,
  join,
  node,
  onnxAdder,
  opset,
  ownFunction,
  port,
  raw,
  stored,
  varint,
} from "./build-model.ts";
import { failure } from "./failure.ts";

const bytes = (array) => new Uint8Array(array.buffer);
const holding = (constant, field = "constants") => buildOnnx({ [field]: [constant], outputs: [block(1, "w")] });

/** The values of a model's only constant. */
function valuesIn(file, options?) {
  const [constant] = readOnnx(file, options).subgraphs[0].values.filter(({ read }) => read);
  return [...constant.read().data];
}

const run = (file, ...x) => [...instantiate(compile(readOnnx(file))).runSync(Float32Array.from(x)).y.data];

describe("a tensor's data", () => {
  const integers = [
    ["int8", 5, [-128, 0, 127]],
    ["uint8", 5, [0, 128, 255]],
    ["int16", 5, [-32768, 1, 32767]],
    ["uint16", 5, [0, 300, 65535]],
    ["int32", 5, [-(2 ** 31), -1, 2 ** 31 - 1]],
    ["bool", 5, [1, 0, 1]],
    ["int64", 7, [-(2n ** 63n), 2n ** 53n + 1n, 2n ** 63n - 1n]],
    ["uint32", 11, [0, 2 ** 31, 2 ** 32 - 1]],
    ["uint64", 11, [0n, 2n ** 32n, 2n ** 64n - 1n]],
  ];
  test.each(integers)("of %s is read raw, packed, unpacked and in both ways at once", (dtype, field, values) => {
    const forms = [
      block(field, values.map(varint)),
      values.map((value) => int(field, value)),
      [int(field, values[0]), block(12, "a note between"), block(field, values.slice(1).map(varint))],
    ];
    for (const data of forms) expect(valuesIn(holding(stored("w", dtype, [3], data)))).toEqual(values);
    expect(valuesIn(holding(raw("w", tensor(dtype, [3], values))))).toEqual(values);
  });

  test.each([
    ["float32", 4, Float32Array, float],
    ["float64", 10, Float64Array, double],
  ])("of %s is read packed, unpacked and in pieces", (dtype, field, Floats, one) => {
    const values = [1.5, -0, Infinity];
    const packed = (part) => block(field, bytes(Floats.from(part)));
    for (const data of [packed(values), values.map((x) => one(field, x)), [packed([1.5]), packed([-0, Infinity])]])
      expect(valuesIn(holding(stored("w", dtype, [3], data)))).toEqual(values);
  });

  test.each([
    ["float16 as bits", stored("w", "float16", [2], int(5, 0x3c00), int(5, 0xc000)), [1, -2]],
    ["bfloat16 as bits", stored("w", "bfloat16", [1], int(5, 0x4040)), [3]],
    ["int4 in pairs", stored("w", "int4", [3], int(5, 0xf1), int(5, 0x08)), [1, -1, -8]],
    ["raw uint4", stored("w", "uint4", [3], block(9, Uint8Array.of(0xf1, 8))), [1, 15, 8]],
    ["complex numbers", stored("w", "complex64", [1], float(4, 1), float(4, 2)), [1, 2]],
    ["strings", stored("w", "string", [3], block(6, "é"), block(6, ""), block(6, "\ufeffb")), ["é", "", "\ufeffb"]],
    ["any byte as true", stored("w", "bool", [2], block(9, Uint8Array.of(7, 0))), [1, 0]],
    ["nothing", stored("w", "float32", [0, 3]), []],
  ])("may be %s", (_, constant, values) => expect(valuesIn(holding(constant))).toEqual(values));

  test("may lie at any offset", () => {
    const w = tensor("float32", [300], Array(300).fill(0.5));
    for (const note of ["", "a", "ab", "abc"])
      expect(valuesIn(join(block(2, note), holding(raw("w", w))))).toEqual([...w.data]);
  });

  test.each([
    ["too few values", stored("w", "float32", [3], float(4, 1)), /needs 12 bytes, and has 4/],
    ["too many integers", stored("w", "int8", [1], int(5, 1), int(5, 2)), /needs 1 bytes, and has 2/],
    ["a negative size", stored("w", "float32", [-1]), /no valid shape/],
    ["a size that no data backs", stored("w", "float32", [2 ** 40, 2 ** 10]), /needs \d+ bytes/],
    ["half a float", stored("w", "float32", [1], block(4, "ab")), /a part of one/],
    ["half an integer", stored("w", "int32", [1], block(5, Uint8Array.of(128)), int(12, 0)), /a part of one/],
    ["floats where integers belong", stored("w", "int32", [1], float(5, 1)), /wrong type/],
  ])("is refused with %s", (_, constant, message) => {
    expect(failure(() => readOnnx(holding(constant)))).toMatch(new RegExp(`^InvalidModel: .*${message.source}`));
  });
});

describe("a sparse tensor", () => {
  const sparse = (shape, indices) =>
    holding(
      join(
        block(1, raw("w", tensor("float32", [2], [5, 7]))),
        block(2, raw("", tensor("int64", shape, indices))),
        int(3, 2),
        int(3, 3),
      ),
      "sparse",
    );
  test("is made dense from positions or from coordinates", () => {
    expect(valuesIn(sparse([2], [1, 5]))).toEqual([0, 5, 0, 0, 0, 7]);
    expect(valuesIn(sparse([2, 2], [0, 1, 1, 2]))).toEqual([0, 5, 0, 0, 0, 7]);
  });

  test.each([
    [[2], [1, 6]],
    [[2], [-1, 0]],
    [
      [2, 2],
      [0, 3, 1, 0],
    ],
    [[1], [0]],
  ])("is refused with the indices %j %j", (shape, indices) => {
    expect(failure(() => readOnnx(sparse(shape, indices)))).toMatch(/^InvalidModel: .*do not fit/);
  });
});

describe("external data", () => {
  const data = bytes(Float32Array.of(1, 2, 3, 4));
  const placed = (entries) => holding(stored("w", "float32", [2], elsewhere({ location: "data", ...entries })));
  const options = { externalData: (location) => (location === "data" ? data : new Uint8Array()) };

  test("is read at its offset, with or without a length", () => {
    expect(valuesIn(placed({ offset: 4, length: 8 }), options)).toEqual([2, 3]);
    expect(valuesIn(placed({}), options)).toEqual([1, 2]);
  });

  test.each([{ offset: 12 }, { offset: -4 }, { offset: "0x4" }, { length: 4 }, { length: "1e1" }])(
    "is refused at %j",
    (entries) => {
      expect(failure(() => readOnnx(placed(entries), options))).toMatch(/^InvalidModel/);
    },
  );

  test("is listed from initializers, attributes, subgraphs and functions", () => {
    const at = (location, offset) => stored("w", "float32", [2], elsewhere({ location, offset, length: 8 }));
    const constant = (location) => node("Constant", [], ["c"], { value: attribute.tensor(at(location, 0)) });
    const branch = node("If", [], [], { then_branch: attribute.graph(graph({ constants: [at("inner", 0)] })) });
    const file = buildOnnx(
      { nodes: [constant("node"), branch], constants: [at("main", 16), at("main", 0)] },
      ownFunction("F", [], [], [constant("function")]),
    );
    expect(Object.fromEntries(externalFiles(file))).toEqual({ main: 24, node: 8, inner: 8, function: 8 });
  });
});

describe("a file", () => {
  const edges = { inputs: [port("x", [2])], outputs: [port("y", [2])] };

  test("may have its fields in any order, and unknown ones between", () => {
    const main = block(7, graph({ nodes: [node("Neg", ["x"], ["y"])], ...edges }), float(99, 1));
    expect(run(join(double(98, 1), opset(), block(97, "?"), main, int(1, 10)), 1, 2)).toEqual([-1, -2]);
  });

  test("may list a node before the one that it reads", () => {
    const nodes = [node("Sub", ["b", "a"], ["y"]), node("Mul", ["a", "a"], ["b"]), node("Neg", ["x"], ["a"])];
    expect(run(buildOnnx({ nodes, ...edges }), 1, 2)).toEqual([2, 6]);
  });

  test.each([
    ["a cycle", [node("Neg", ["y"], ["a"]), node("Neg", ["a"], ["y"])], /nothing has written it/],
    ["a name that is written twice", [node("Neg", ["x"], ["y"]), node("Abs", ["x"], ["y"])], /written twice/],
  ])("is refused with %s", (_, nodes, message) =>
    expect(failure(() => readOnnx(buildOnnx({ nodes, ...edges })))).toMatch(message),
  );

  test("is refused if it is cut anywhere", () => {
    const file = onnxAdder();
    for (let length = 0; length < file.length; length++)
      expect(
        failure(() => readOnnx(file.subarray(0, length))),
        `${length} bytes`,
      ).toMatch(/^InvalidModel/);
  });

  test("that is read in ranges gives up no weight until it is asked for", () => {
    const file = holding(raw("w", tensor("float32", [2 ** 20], new Float32Array(2 ** 20).fill(3))));
    let read = 0;
    const subarray = (start, end) => {
      read += end - start;
      return file.slice(start, end);
    };
    const [w] = readOnnx({ length: file.length, subarray }).subgraphs[0].values.filter((value) => value.read);
    expect(read).toBeLessThan(file.length / 8);
    expect(w.read().data.every((value) => value === 3)).toBe(true);
  });

  test("gets one error for all that it lacks", () => {
    const nodes = [
      node("Mystery", ["x"], ["a"]),
      node("Relu", ["x"], ["b"], { sharpness: attribute.int(1) }),
      node("my.Own", ["x"], ["c"]),
      node("Add", ["a", "c"], ["y"]),
    ];
    const file = buildOnnx({ nodes, constants: [stored("z", "complex128", [0])], ...edges });
    expect(failure(() => compile(readOnnx(file)))).toBe(
      "UnsupportedOperator: the model uses operators that Kernlet lacks: Mystery, Relu (the attribute sharpness), my.Own, the type complex128. A custom one can be passed in customOps.",
    );
  });
});
