import { tensor } from "@kernlet/tensor-types";
import { random } from "./build-graph.ts";

const FLOAT = { dtype: "float32", shape: [] };
const INT = { dtype: "int32", shape: [] };
const BOOL = { dtype: "bool", shape: [] };
const STEPS = { scale: 1 / 64, zeroPoint: -3 };
const BYTES = { dtype: "int8", shape: [], quantization: STEPS };

const weights = (g, shape, options = {}) => g.constant(random("float32", shape, shape[0], options));
const byteWeights = (g, shape) =>
  g.constant(random("int8", shape, 7, { quantization: { scale: 1 / 1024, zeroPoint: 0 } }));
const scalar = (g, value) => g.constant(tensor("float32", [], [value]));
const sizeOf = (g, x, axis) => g.op("gather", [g.op("shapeOf", [x], {}, INT), g.ints(axis)]);
const list = (g, ...sizes) => g.op("stack", sizes);
const inBytes = (g, x, operate) => g.op("dequantize", [operate(g.op("quantize", [x], {}, BYTES))], {}, FLOAT);

function attention(g, x) {
  const [batch, length] = [0, 1].map((axis) => sizeOf(g, x, axis));
  const [q, k, v] = [1, 2, 3].map((seed) => {
    const projected = g.op("fullyConnected", [x, g.constant(random("float32", [12, 12], seed))]);
    const heads = g.op("reshape", [projected, list(g, batch, length, g.ints(3), g.ints(4))]);
    return g.op("transpose", [heads, g.ints([0, 2, 1, 3])]);
  });
  const positions = g.op("range", [g.ints(0), length, g.ints(1)]);
  const [down, across] = [
    [-1, 1],
    [1, -1],
  ].map((shape) => g.op("reshape", [positions, g.ints(shape)]));
  const scores = g.op("matmul", [q, k], { transposeB: true });
  const masked = g.op("select", [g.op("less", [down, across], {}, BOOL), scalar(g, -1e9), scores], {}, FLOAT);
  const mixed = g.op("transpose", [g.op("matmul", [g.op("softmax", [masked]), v]), g.ints([0, 2, 1, 3])]);
  return g.op("reshape", [mixed, list(g, batch, g.ints(-1), g.ints(12))]);
}

/** A running sum of the rows, kept in a list. */
function loop(g, x) {
  const length = sizeOf(g, x, 0);
  const carried = (inner) => [INT, FLOAT, FLOAT, FLOAT, INT].map((type) => inner.input(type));
  const test = g.callee((inner) => {
    const [i, , , , end] = carried(inner);
    return [inner.op("less", [i, end], {}, BOOL)];
  });
  const body = g.callee((inner) => {
    const [i, sum, sums, rows, end] = carried(inner);
    const next = inner.op("add", [sum, inner.op("gather", [rows, i])]);
    return [inner.op("add", [i, inner.ints(1)]), next, inner.op("setItem", [sums, i, next]), rows, end];
  });
  const firsts = [g.ints(0), weights(g, [5]), g.op("reserveList", [length], {}, FLOAT), x, length];
  return g.node("while", firsts, [INT, FLOAT, FLOAT, FLOAT, INT], {}, [test, body])[2];
}

const sliding = (operator, shape, filter, options) => [
  shape,
  (g, x) => g.op(operator, [x, ...(filter ? [weights(g, filter)] : [])], options),
];

/** By name: the shape of the one float input, with -1 for each open size, and what is computed from it. */
export const OPEN_GRAPHS = {
  attention: [[-1, -1, 12], attention],
  loop: [[-1, 5], loop],
  "flat map": [[-1, 411], (g, x) => g.op("tanh", [x])],
  "broadcast map": [[3, -1], (g, x) => g.op("multiply", [x, weights(g, [3, 1])])],
  "byte map": [[-1], (g, x) => inBytes(g, x, (q) => g.op("add", [q, q]))],
  "mean of rows": [[-1, 37], (g, x) => g.op("mean", [x, g.ints(0)])],
  "mean of columns": [[3, -1], (g, x) => g.op("mean", [x, g.ints(1)])],
  "sum with open columns": [[3, -1], (g, x) => g.op("sum", [x, g.ints(0)])],
  "sum in float64": [[-1], (g, x) => g.op("sum", [g.op("cast", [x], {}, { dtype: "float64", shape: [] })])],
  "maximum of a transpose": [[2, -1, 5], (g, x) => g.op("reduceMax", [g.op("transpose", [x]), g.ints(1)])],
  argMax: [[2, -1], (g, x) => g.op("argMax", [x], {}, INT)],
  cumulativeSum: [[-1, 3], (g, x) => g.op("cumulativeSum", [x, g.ints(0)], { reverse: true })],
  "wide product": [[-1, 9], (g, x) => g.op("fullyConnected", [x, weights(g, [32, 9]), weights(g, [32])])],
  "ragged product": [[-1, 9], (g, x) => g.op("fullyConnected", [x, weights(g, [19, 9]), weights(g, [19])])],
  "narrow product": [[-1, 8], (g, x) => g.op("fullyConnected", [x, weights(g, [2, 8])])],
  "product with many columns": [[-1, 3], (g, x) => g.op("fullyConnected", [x, weights(g, [150, 3])])],
  "quantized product": [[-1, 9], (g, x) => inBytes(g, x, (q) => g.op("fullyConnected", [q, byteWeights(g, [19, 9])]))],
  "hybrid product": [[-1, 9], (g, x) => g.op("fullyConnected", [x, byteWeights(g, [19, 9])])],
  "one row by open columns": [[-1, 40], (g, x) => g.op("matmul", [weights(g, [1, 40]), x], { transposeB: true })],
  "one row by an open matrix": [[5, -1], (g, x) => g.op("matmul", [weights(g, [1, 5]), x])],
  "open depth": [[-1, 6], (g, x) => g.op("matmul", [x, x], { transposeA: true })],
  "quantized open depth": [[2, -1], (g, x) => inBytes(g, x, (q) => g.op("matmul", [q, q], { transposeB: true }))],
  "batch of convolutions": sliding("conv2d", [-1, 5, 6, 3], [5, 3, 3, 3], { padding: "same", strides: [2, 2] }),
  "batch for Winograd in stages": sliding("conv2d", [-1, 5, 6, 32], [32, 3, 3, 32], { padding: "same" }),
  "batch for Winograd in bands": sliding("conv2d", [-1, 19, 21, 24], [24, 3, 3, 24], { padding: "same" }),
  "length for Winograd along it": sliding("convolution", [8, -1, 32], [32, 9, 32], { padding: "same" }),
  "width for Winograd across it": sliding("conv2d", [1, 15, -1, 32], [32, 5, 1, 32], { padding: "same" }),
  "width for Winograd": sliding("conv2d", [1, 6, -1, 32], [32, 3, 3, 32], { padding: "same" }),
  "batch of sparse products": [
    [-1, 4, 5, 40],
    (g, x) => g.op("conv2d", [x, weights(g, [30, 1, 1, 40], { zeros: 0.9 })]),
  ],
  "convolution along a row": sliding("conv2d", [1, 1, -1, 3], [5, 1, 5, 3], { padding: "same", strides: [1, 2] }),
  "convolution down a column": sliding("conv2d", [-1, -1, 4, 3], [5, 3, 2, 3], {
    padding: [
      [2, 0],
      [0, 0],
    ],
  }),
  "quantized convolution": [
    [1, 2, -1, 3],
    (g, x) => inBytes(g, x, (q) => g.op("conv2d", [q, byteWeights(g, [5, 2, 3, 3])], { padding: "same" })),
  ],
  "depthwise along a row": sliding("depthwiseConv2d", [2, 2, -1, 6], [1, 2, 3, 6], {
    padding: "same",
    dilations: [1, 2],
  }),
  "strided depthwise": sliding("depthwiseConv2d", [1, 1, -1, 6], [1, 1, 5, 6], { padding: "same", strides: [1, 3] }),
  "depthwise down a column": sliding("depthwiseConv2d", [-1, -1, 4, 6], [1, 3, 3, 6], {
    padding: "same",
    strides: [2, 1],
  }),
  "wide depthwise": sliding("depthwiseConv2d", [1, 1, -1, 2], [1, 1, 15, 2], { padding: "same" }),
  "quantized depthwise": [
    [1, 2, -1, 9],
    (g, x) => inBytes(g, x, (q) => g.op("depthwiseConv2d", [q, byteWeights(g, [1, 2, 3, 9])], { padding: "same" })),
  ],
  "average pool": sliding("averagePool2d", [1, 2, -1, 5], undefined, { window: [2, 3], padding: "same" }),
  "max pool": sliding("maxPool2d", [1, -1, 2, 5], undefined, { window: [2, 2], strides: [2, 2], padding: "same" }),
  "transposed convolution": sliding("transposeConv2d", [-1, 1, -1, 3], [4, 1, 4, 3], {
    padding: "same",
    strides: [1, 2],
  }),
  "batch of enlargements": [
    [-1, 2, 3, 2],
    (g, x) => g.op("resizeBilinear", [g.op("resizeNearest", [x, g.ints([3, 5])]), g.ints([7, 6])]),
  ],
  "concat and pad": [
    [2, -1],
    (g, x) => g.op("pad", [g.op("concat", [x, g.op("exp", [x]), x], { axis: 1 }), g.ints([1, 0, 2, 3])]),
  ],
  "last row": [[-1, 3], (g, x) => g.op("stridedSlice", [x, g.ints([-1]), g.ints([0])], { shrinkMask: 1 })],
  "every other row, backwards": [
    [-1, 3],
    (g, x) => g.op("stridedSlice", [x, g.ints([0]), g.ints([0]), g.ints([-2])], { beginMask: 1, endMask: 1 }),
  ],
  "rows from the end": [[-1, 3], (g, x) => g.op("gather", [x, g.ints([-1, 0])], { fromEnd: true })],
  "reshape by a size from the end": [
    [2, -1],
    (g, x) => {
      const last = g.op("gather", [g.op("shapeOf", [x], {}, INT), g.ints(-1)], { fromEnd: true });
      return g.op("reshape", [x, list(g, last, g.ints(2))]);
    },
  ],
  "every other column, backwards": [
    [3, -1],
    (g, x) => g.op("sliceAxes", [x, g.ints([-1]), g.ints([-(2 ** 31)]), g.ints([-1]), g.ints([-2])]),
  ],
  "groups of channels": [
    [-1, 6, -1],
    (g, x) => g.op("groupNormalize", [x, weights(g, [6]), weights(g, [2])], { groups: 2 }),
  ],
  "nearby channels": [
    [-1, 6, -1],
    (g, x) => g.op("normalizeAcrossChannels", [x], { size: 4, bias: 1, alpha: 0.5, beta: 0.75 }),
  ],
  "softmax down the rows": [[-1, 5], (g, x) => g.op("softmax", [x], { axis: 0 })],
  "depthwise over one axis": sliding("convolution", [2, -1, 5], [10, 3, 1], { padding: [[2, 0]] }),
  "transposed groups over one axis": sliding("transposeConvolution", [2, -1, 4], [6, 3, 2], {
    strides: [2],
    padding: [[1, 1]],
    outputPadding: [1],
  }),
  "pool over one axis": sliding("maxPool", [2, -1, 5], undefined, { window: [3], padding: "same" }),
  "pool over three axes": sliding("averagePool", [1, -1, 3, 4, 2], undefined, { window: [3, 2, 2], padding: "same" }),
  "pool that rounds up": sliding("maxPool", [1, 3, -1], undefined, {
    window: [3],
    strides: [2],
    roundsUp: true,
    padding: [[1, 1]],
    channelsFirst: true,
  }),
  "transposed depthwise": sliding("transposeConvolution", [1, 5, -1], [5, 1, 4], {
    strides: [2],
    groups: 5,
    channelsFirst: true,
  }),
  "each sample repeated": [
    [1, 3, -1],
    (g, x) => g.op("resize", [x, undefined, g.constant(tensor("float32", [3], [1, 1, 3]))]),
  ],
  "spectra of frames": [[-1, 30], (g, x) => g.op("stft", [x, g.ints(5), weights(g, [12])], { oneSided: true })],
  "a table's first rows": [
    [-1, 3],
    (g, x) => g.op("add", [x, g.op("slice", [weights(g, [64, 3]), g.ints([0, 0]), g.op("shapeOf", [x], {}, INT)])]),
  ],
  "halves of a tiling": [
    [-1, 2],
    (g, x) =>
      g.op(
        "subtract",
        g.node("split", [g.op("reverse", [g.op("tile", [x, g.ints([2, 1])])]), g.ints(0)], [FLOAT, FLOAT], {
          count: 2,
        }),
      ),
  ],
  "scale by the length": [
    [-1, 2],
    (g, x) => g.op("divide", [x, g.op("sqrt", [g.op("cast", [sizeOf(g, x, 0)], {}, FLOAT)])]),
  ],
  "fill to a computed shape": [
    [-1],
    (g, x) =>
      g.op(
        "fill",
        [
          list(g, g.op("floorDivide", [g.op("add", [sizeOf(g, x, 0), g.ints(5)]), g.ints(3)]), g.ints(2)),
          g.op("sum", [x]),
        ],
        {},
        FLOAT,
      ),
  ],
  rnn: [
    [2, -1, 3],
    (g, x) =>
      g.node(
        "rnn",
        [x, weights(g, [4, 3]), weights(g, [4, 4]), weights(g, [4]), weights(g, [2, 4])],
        [FLOAT, FLOAT],
      )[0],
  ],
};
