import { describe, expect, it } from "vitest";
import { bidirectionalRnn, conv3d, lstm, rnn, svdf, type Tensor, tensor, transposeConv3d } from "../src/index.ts";

let draws = 0;
const count = (shape: number[]) => shape.reduce((a, b) => a * b, 1);
const noise = (shape: number[], size: number) =>
  Array.from({ length: count(shape) }, () => size * Math.sin((++draws) ** 2));
const floats = (...shape: number[]) => tensor("float32", shape, noise(shape, 0.5));
const bytes = (...shape: number[]) => ({
  ...tensor("int8", shape, noise(shape, 127).map(Math.round)),
  quantization: { scale: 0.003 + (draws % 7) / 5000, zeroPoint: 0 },
});
const reals = ({ data, quantization }: Tensor) =>
  Array.from(
    data as Float32Array,
    (x) => (x - Number(quantization?.zeroPoint ?? 0)) * Number(quantization?.scale ?? 1),
  );
const rowOf = (values: number[], row: number, size: number) => values.slice(row * size, (row + 1) * size);
const times = (matrix: Tensor, vector: number[]) => {
  const weights = reals(matrix);
  return Array.from({ length: matrix.shape[0] }, (_, row) =>
    vector.reduce((sum, x, i) => sum + x * weights[row * vector.length + i], 0),
  );
};
const plus = (...vectors: number[][]) => vectors[0].map((_, i) => vectors.reduce((sum, v) => sum + v[i], 0));
const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));

function expectClose(got: Tensor, want: number[], tolerance: number) {
  expect(got.data.length).toBe(want.length);
  expect(Math.max(...reals(got).map((x, i) => Math.abs(x - want[i])))).toBeLessThan(tolerance);
}

function normalized(values: number[]) {
  const mean = values.reduce((a, b) => a + b) / values.length;
  const variance = values.reduce((sum, x) => sum + (x - mean) ** 2, 0) / values.length;
  return values.map((x) => (x - mean) / Math.sqrt(variance + 1e-8));
}

const four = <T>(make: () => T): [T, T, T, T] => [make(), make(), make(), make()];

describe.each([
  ["float", floats, 1e-4],
  ["int8", bytes, 2e-3],
])("with %s weights", (_, weights, tolerance) => {
  it.each([1, 3, 4, 31, 32, 33, 67])("rnn of %i units matches a plain loop", (units) => {
    const [input, hidden, bias] = [floats(2, 3, 5), floats(2, units), floats(units)];
    const [fromInput, fromState] = [weights(units, 5), weights(units, units)];
    const want = [0, 1].map((batch) => {
      let state = rowOf(reals(hidden), batch, units);
      return [0, 1, 2].map((step) => {
        const x = rowOf(reals(input), batch * 3 + step, 5);
        state = plus(times(fromInput, x), times(fromState, state), reals(bias)).map(Math.tanh);
        return state;
      });
    });
    const [output, last] = rnn(input, fromInput, fromState, bias, hidden);
    expectClose(output, want.flat(2), tolerance);
    expectClose(last, [...want[0][2], ...want[1][2]], tolerance);
  });

  it.each([
    [5, 3],
    [8, 8],
    [17, 33],
  ])("lstm of %i units, normalized and projected to %i, matches a plain loop", (units, width) => {
    const [input, hidden, cell] = [floats(4, 1, 6), floats(1, width), floats(1, units)];
    const [fromInput, fromState] = [four(() => weights(units, 6)), four(() => weights(units, width))];
    const [peepholes, biases, gains] = [
      four(() => weights(units)),
      four(() => floats(units)),
      four(() => floats(units)),
    ];
    const [projection, projectionBias] = [weights(width, units), floats(width)];
    let [h, c] = [reals(hidden), reals(cell)];
    const want = [0, 1, 2, 3].flatMap((step) => {
      const gate = (g: number) => {
        const peeped = reals(peepholes[g]).map((weight, i) => (g === 2 ? 0 : weight * c[i]));
        const sums = plus(times(fromInput[g], rowOf(reals(input), step, 6)), times(fromState[g], h), peeped);
        return normalized(sums).map((x, i) => x * reals(gains[g])[i] + reals(biases[g])[i]);
      };
      const [admit, forget, candidate] = [gate(0), gate(1), gate(2)];
      c = c.map((x, i) =>
        Math.max(-0.4, Math.min(0.4, sigmoid(forget[i]) * x + sigmoid(admit[i]) * Math.tanh(candidate[i]))),
      );
      const product = gate(3).map((x, i) => sigmoid(x) * Math.tanh(c[i]));
      h = plus(times(projection, product), reals(projectionBias));
      return h;
    });
    const [output, lastHidden, lastCell] = lstm(
      input,
      ...fromInput,
      ...fromState,
      peepholes[0],
      peepholes[1],
      peepholes[3],
      ...biases,
      projection,
      projectionBias,
      hidden,
      cell,
      ...gains,
      { timeMajor: true, cellClip: 0.4 },
    );
    expectClose(output, want, tolerance);
    expectClose(lastHidden, h, tolerance);
    expectClose(lastCell, c, tolerance);
  });
});

describe("rnn", () => {
  const one = (...shape: number[]) => tensor("float32", shape, Array(count(shape)).fill(1));
  const zero = (...shape: number[]) => tensor("float32", shape, Array(count(shape)).fill(0));
  const summing = [one(1, 1), one(1, 1), zero(1), zero(1, 1)] as const;
  const sequence = (...values: number[]) => tensor("float32", [1, values.length, 1], values);

  it("runs thousands of steps", () => {
    expect(reals(rnn(one(1, 5000, 1), ...summing, { activation: "none" })[1])).toEqual([5000]);
  });

  it("keeps its state through no steps", () => {
    const hidden = floats(1, 2);
    const [output, last] = rnn(floats(1, 0, 3), floats(2, 3), floats(2, 2), floats(2), hidden);
    expect([output.shape, last]).toEqual([[1, 0, 2], hidden]);
  });

  it("takes a vector for a diagonal recurrence", () => {
    const diagonal = tensor("float32", [2], [2, 3]);
    expect(reals(rnn(zero(1, 1), one(2, 1), diagonal, zero(2), one(1, 2), { activation: "none" })[0])).toEqual([2, 3]);
  });

  it("runs both ways, with a second input for the way back", () => {
    const options = { activation: "none", mergeOutputs: true } as const;
    const results = bidirectionalRnn(sequence(1, 2, 3), ...summing, ...summing, sequence(10, 20, 30), options);
    expect(results.map(reals)).toEqual([[1, 60, 3, 50, 6, 30], [6], [60]]);
  });

  it.each([
    ["the input must have 2 to 3 dimensions", 0, floats(3)],
    ["weights must have shape [2, 3]", 1, floats(2, 4)],
    ["recurrent weights must have shape [2, 2]", 2, floats(2, 3)],
    ["need a zero point of 0", 2, { ...bytes(2, 2), quantization: { scale: 1, zeroPoint: 3 } }],
    ["bias must have shape [2]", 3, floats(3)],
    ["state must have shape [1, 2]", 4, floats(2, 2)],
    ["state must be float32", 4, bytes(1, 2)],
  ])("says that %s", (message, position, wrong) => {
    const [a, b, c, d, e] = [floats(1, 3), floats(2, 3), floats(2, 2), floats(2), floats(1, 2)].with(position, wrong);
    expect(() => rnn(a, b, c, d, e)).toThrow(message);
  });
});

describe("svdf", () => {
  const [features, time] = [tensor("float32", [2, 1], [1, 2]), tensor("float32", [2, 2], [1, 10, 100, 1000])];
  const [input, state] = [tensor("float32", [1, 1], [3]), tensor("float32", [1, 4], [9, 1, 9, 2])];

  it("shifts each feature into its memory, and sums a unit's filters", () => {
    expect(svdf(input, features, time, undefined, state, { rank: 2 }).map(reals)).toEqual([[6231], [1, 3, 2, 6]]);
  });

  it("refuses a rank that does not divide the filters", () => {
    expect(() => svdf(input, features, time, undefined, state, { rank: 3 })).toThrow("units of rank 3");
  });
});

describe("3-D convolutions", () => {
  it("are each other's transposes", () => {
    const [x, filter, options] = [
      floats(2, 5, 4, 7, 3),
      floats(2, 3, 2, 3, 5),
      { strides: [1, 1, 2], dilations: [2, 1, 1] },
    ];
    const forward = conv3d(x, filter, options);
    expect(forward.shape).toEqual([2, 3, 2, 3, 5]);
    const y = floats(...forward.shape);
    const back = transposeConv3d(y, filter, undefined, x.shape, options);
    const dot = (a: Tensor, b: Tensor) => times({ ...a, shape: [1] }, reals(b))[0];
    expect(dot(back, x)).toBeCloseTo(dot(forward, y), 4);
    expect(transposeConv3d(y, filter, options).shape).toEqual([2, 5, 4, 6, 3]);
  });

  it("refuse a filter for other channels", () => {
    expect(() => conv3d(floats(1, 2, 2, 2, 4), floats(1, 1, 1, 2, 2))).toThrow("do not fit filter");
  });
});
