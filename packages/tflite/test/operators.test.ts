import { expect, test } from "vitest";
import { builtinNames } from "../src/operators/builtin-names.ts";
import { families } from "../src/operators/index.ts";
import { byte, float, ints, type OperatorSpec, type TensorSpec } from "./build-model.ts";
import { failure, read, readNode } from "./helpers.ts";

test("each row is for a builtin or a custom operator, and is in one family", () => {
  const names = families.flatMap(Object.keys);
  expect(names.filter((name) => !builtinNames.includes(name) && !name.startsWith("custom:"))).toEqual([]);
  expect(new Set(names).size).toBe(names.length);
  expect([0, 32, 127, 150, 209].map((code) => builtinNames[code])).toEqual([
    "ADD",
    "CUSTOM",
    "PLACEHOLDER_FOR_GREATER_OP_CODES",
    "GELU",
    "STABLEHLO_CASE",
  ]);
});

const window = { padding: "valid", strides: [3, 2], activation: "relu6" };

test.each<[string, OperatorSpec["options"], string, object]>([
  ["ADD", [11, byte(1)], "add", { activation: "relu" }],
  ["SUB", [28, byte(2)], "subtract", { activation: "relu1" }],
  ["MUL", [21, byte(3)], "multiply", { activation: "relu6" }],
  ["DIV", [29, byte(4)], "divide", { activation: "tanh" }],
  ["GELU", [116, true], "gelu", { approximate: true }],
  ["SOFTMAX", [9, float(0.5)], "softmax", { beta: 0.5 }],
  ["MEAN", [27, true], "mean", { keepDims: true }],
  ["SQUEEZE", [30, ints([0, -1])], "squeeze", { axes: [0, -1] }],
  ["CONCATENATION", [10, -1, byte(1)], "concat", { axis: -1, activation: "relu" }],
  [
    "STRIDED_SLICE",
    [32, 1, 2, 3, 4, 5, true],
    "stridedSlice",
    { beginMask: 1, endMask: 2, ellipsisMask: 3, newAxisMask: 4, shrinkMask: 5, offset: true },
  ],
  ["DEPTH_TO_SPACE", [94, 2], "depthToSpace", { blockSize: 2 }],
  ["GATHER", [23, 2, 1], "gather", { axis: 2, batchDims: 1 }],
  ["CONV_2D", [1, byte(1), 2, 3, byte(3), 4, 5], "conv2d", { ...window, dilations: [5, 4] }],
  ["DEPTHWISE_CONV_2D", [2, byte(1), 2, 3, 9, byte(3), 4], "depthwiseConv2d", { ...window, dilations: [1, 4] }],
  ["TRANSPOSE_CONV", [49, byte(1), 2, 3, byte(3)], "transposeConv2d", window],
  ["MAX_POOL_2D", [5, byte(1), 2, 3, 4, 5, byte(3)], "maxPool2d", { ...window, window: [5, 4] }],
  ["FULLY_CONNECTED", [8, byte(1), byte(0), true], "fullyConnected", { activation: "relu", keepDims: true }],
  ["BATCH_MATMUL", [101, false, true], "matmul", { transposeA: false, transposeB: true }],
  ["RESIZE_BILINEAR", [15, 0, 0, false, true], "resizeBilinear", { alignCorners: false, halfPixelCenters: true }],
  ["DENSIFY", undefined, "identity", {}],
])("%s", (name, options, operator, attributes) => {
  const node = readNode({ name, options });
  expect([node.operator, node.label, node.attributes]).toEqual([operator, name, attributes]);
});

test("options that are absent or of another operator are all defaults", () => {
  const defaults = { padding: "same", strides: [0, 0], dilations: [1, 1] };
  expect(readNode({ name: "CONV_2D" }).attributes).toEqual(defaults);
  expect(readNode({ name: "CONV_2D", options: [5, byte(1), 2, 3] }).attributes).toEqual(defaults);
});

test.each<[OperatorSpec, RegExp]>([
  [{ name: "ADD", options: [11, byte(5)] }, /^UnsupportedModel: fused activation 5.*"ADD", operator 0/],
  [{ name: "CONV_2D", options: [1, byte(2)] }, /^UnsupportedModel: padding 2/],
  [{ name: "FULLY_CONNECTED", options: [8, byte(0), byte(1)] }, /^UnsupportedModel.*shuffled/],
  [{ name: "custom:Convolution2DTransposeBias" }, /^InvalidModel.*12 bytes/],
  [{ name: "ADD", inputs: [0, 5] }, /^InvalidModel.*tensor 5/],
  [{ name: "ADD", inputs: [0, -2] }, /^InvalidModel.*tensor -2/],
  [{ name: "ADD", outputs: [-1] }, /^InvalidModel.*tensor -1/],
  [{ name: "ADD", intermediates: [9] }, /^InvalidModel.*tensor 9/],
  [{ name: "ADD", inputs: [0, 4] }, /^InvalidModel.*cycle/],
])("refuses case %#", (operator, message) => {
  expect(failure(() => readNode(operator))).toMatch(message);
});

test("inputs can be left out and reordered", () => {
  expect(readNode({ name: "CONV_2D", inputs: [0, 1, -1] }).inputs).toEqual([0, 1, undefined]);
  expect(readNode({ name: "TRANSPOSE_CONV", inputs: [0, 1, 2, 3] }).inputs).toEqual([2, 1, 3, 0]);
  expect(readNode({ name: "TRANSPOSE_CONV", inputs: [0, 1, 2] }).inputs).toEqual([2, 1, undefined, 0]);
});

test("MediaPipe's transposed convolution has raw options", () => {
  const customOptions = new Uint8Array(Int32Array.of(1, 2, 3).buffer);
  const { operator, attributes } = readNode({ name: "custom:Convolution2DTransposeBias", customOptions });
  expect([operator, attributes]).toEqual(["transposeConv2d", { padding: "same", strides: [3, 2] }]);
});

test("MediaPipe's pooling has raw options", () => {
  const customOptions = new Uint8Array(Int32Array.of(2, 2, 3, 4, 5, 3).buffer);
  const { attributes } = readNode({ name: "custom:MaxPoolingWithArgmax2D", customOptions });
  expect(attributes).toEqual({ ...window, window: [5, 4] });
  const unpooling = readNode({ name: "custom:MaxUnpooling2D", customOptions });
  expect(unpooling.attributes).toEqual({ strides: [3, 2], window: [5, 4] });
});

test("uint8 weights beside a float input are one signed constant, with no zero point", () => {
  const quantization = { scale: [0.5], zeroPoint: [128] };
  const weights: TensorSpec = { type: "uint8", shape: [1, 2], data: Uint8Array.of(255, 1), quantization };
  const operators = [2, 3].map((output) => ({ name: "FULLY_CONNECTED", inputs: [0, 1], outputs: [output] }));
  const { values, nodes } = read({ tensors: [{}, weights, {}, {}], operators, inputs: [0] }).subgraphs[0];
  const [first, second] = nodes.map(({ inputs }) => values[inputs[1] ?? -1]);
  expect(first.read?.()).toMatchObject({ data: Int8Array.of(-1, 1), quantization: { scale: 0.5, zeroPoint: 0 } });
  expect(second).toBe(first);
});

test.each<[TensorSpec | undefined, number[], number[]]>([
  [{ type: "int32", shape: [1], data: Int32Array.of(6) }, [2, 3], [6]],
  [{ type: "int32", shape: [1, 1], data: Int32Array.of(6) }, [2, 3], [2, 3]],
  [{ type: "int64", shape: [1], data: BigInt64Array.of(6n) }, [2, 3], [2, 3]],
  [undefined, [-1, 3], [-1, 3]],
  [undefined, [0], []],
])("RESHAPE finds its shape, case %#", (given, option, expected) => {
  const operators: OperatorSpec[] = [
    { name: "RESHAPE", inputs: given ? [0, 2] : [0], outputs: [1], options: [17, ints(option)] },
  ];
  const { values, nodes } = read({ tensors: [{}, {}, given ?? {}], operators, inputs: [0] }).subgraphs[0];
  expect(values[nodes[0].inputs[1] ?? -1].read?.().data).toEqual(Int32Array.from(expected));
});

test("a slice that keeps its axes has its masks written into constant bounds", () => {
  const vector = (...numbers: number[]): TensorSpec => ({ type: "int32", shape: [3], data: Int32Array.from(numbers) });
  const sliceOf = (begin: TensorSpec, ...masks: number[]) => {
    const operators: OperatorSpec[] = [
      { name: "STRIDED_SLICE", inputs: [0, 1, 2, 3], outputs: [4], options: [32, ...masks] },
    ];
    const tensors = [{}, begin, vector(4, 5, 6), vector(1, -1, 2), {}];
    const { values, nodes } = read({ tensors, operators, inputs: begin.data ? [0] : [0, 1] }).subgraphs[0];
    return [nodes[0].operator, ...nodes[0].inputs.slice(1).map((input) => values[input ?? -1]?.read?.().data.join())];
  };
  const [far, known, computed] = [2 ** 31 - 1, vector(1, 2, 3), { type: "int32", shape: [3] } as const];
  expect(sliceOf(known, 3, 6)).toEqual(["sliceAxes", `${-far},${far},3`, `4,${-far},${far}`, undefined, "1,-1,2"]);
  expect(sliceOf(computed, 0, 1)).toEqual(["sliceAxes", undefined, `${far},5,6`, undefined, "1,-1,2"]);
  expect(sliceOf(computed, 1, 0)[0]).toBe("stridedSlice");
  expect(sliceOf(known, 0, 0, 0, 0, 1)[0]).toBe("stridedSlice");
});

test("an operator without a row is kept, under its name", () => {
  expect(readNode({ name: "DELEGATE" })).toMatchObject({ operator: "unsupported:DELEGATE", label: "DELEGATE" });
  expect(readNode({ name: 999 }).operator).toBe("unsupported:BUILTIN_999");
  const options = Uint8Array.of(1, 2);
  for (const label of ["ADD", "constructor"]) {
    const name = `custom:${label}`;
    expect(readNode({ name, customOptions: options })).toMatchObject({
      operator: name,
      label,
      attributes: { options },
    });
  }
});
