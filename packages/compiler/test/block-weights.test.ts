import { tensor } from "@kernlet/tensor-types";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectClose, GraphBuilder, load, random, TARGETS } from "./build-graph.ts";

function weightsOf({ bits, blockSize, depth, columns, zeros }) {
  const blocks = Math.ceil(depth / blockSize);
  const zeroBytes = Math.ceil((blocks * bits) / 8);
  const weights = random("uint8", [columns, blocks, (blockSize * bits) / 8], 1);
  const scales = random("float32", [columns, blocks], 2);
  const zeroPoints = zeros && random(zeros, [columns, zeros === "uint8" ? zeroBytes : blocks], 3);
  const unpack = ({ data }, byte, index) => (data[byte + ((index * bits) >> 3)] >> ((index * bits) & 7)) % 2 ** bits;
  const real = (column, i) => {
    const block = Math.floor(i / blockSize);
    const given =
      zeros === "uint8" ? unpack(zeroPoints, column * zeroBytes, block) : zeroPoints?.data[column * blocks + block];
    const stored = unpack(weights, (column * blocks * blockSize * bits) / 8, i);
    return (stored - (given ?? 2 ** (bits - 1))) * scales.data[column * blocks + block];
  };
  return { parts: [weights, scales, zeroPoints], real };
}

function modelOf(form, rows, target = undefined) {
  const { bits, blockSize, depth, columns, mayRound } = form;
  const g = new GraphBuilder();
  const x = g.input({ dtype: "float32", shape: [rows, depth] });
  const constants = weightsOf(form).parts.map((part) => part && g.constant(part));
  return load(g.graph([g.op("matmulBlocks", [x, ...constants], { bits, blockSize, depth, columns, mayRound })]), {
    target,
  });
}

const multiply = (model, input) => Object.values(model.runSync([input]))[0];

const forms = fc.record({
  bits: fc.constantFrom(2, 4, 8),
  blockSize: fc.constantFrom(16, 32, 48, 256),
  depth: fc.constantFrom(1, 16, 31, 32, 33, 96, 300),
  columns: fc.constantFrom(1, 3, 15, 16, 17, 32, 35),
  zeros: fc.constantFrom(undefined, "uint8", "float32"),
  mayRound: fc.boolean(),
});

test.each(TARGETS)("a product with packed weights is exact but for the rounding that it is allowed on %j", (target) => {
  const property = fc.property(forms, fc.constantFrom(1, 2, 3, 4, 5, 9), fc.boolean(), (form, rows, isOpen) => {
    const [{ real }, { depth, columns }] = [weightsOf(form), form];
    const input = random("float32", [rows, depth], 4);
    const got = multiply(modelOf(form, isOpen ? -1 : rows, target), input);
    expect(got.shape).toEqual([rows, columns]);
    for (const [at, result] of got.data.entries()) {
      let [sum, bound] = [0, 1e-5];
      for (let i = 0; i < depth; i++) {
        sum += input.data[Math.floor(at / columns) * depth + i] * real(at % columns, i);
        bound += (form.mayRound ? 1.6e-5 : 3e-7) * Math.abs(real(at % columns, i));
      }
      expect(Math.abs(result - sum)).toBeLessThanOrEqual(bound);
    }
  });
  fc.assert(property, { seed: 14, numRuns: 70 });
});

const FORM = { bits: 4, blockSize: 32, depth: 64, columns: 16, mayRound: true };

test("a row's size changes nothing but the size of its results, and a NaN stays in its row", () => {
  const model = modelOf(FORM, -1);
  const row = random("float32", [1, 64], 4);
  const want = multiply(model, row);
  const factors = [2 ** -70, 2 ** 90, 0, 1];
  const rows = tensor(
    "float32",
    [4, 64],
    factors.flatMap((factor) => [...row.data].map((x) => x * factor)),
  );
  rows.data[255] = NaN;
  const { data } = multiply(model, rows);
  for (const i of [0, 1])
    expectClose({ ...want, data: data.slice(16 * i, 16 * i + 16).map((x) => x / factors[i]) }, want);
  expect([...data.slice(32)].map(Math.abs)).toEqual([...Array(16).fill(0), ...Array(16).fill(NaN)]);
});

test("weights stay packed, and all numbers of rows share them", () => {
  const form = { ...FORM, depth: 1024, columns: 1024 };
  const model = modelOf(form, -1);
  for (const rows of [1, 2, 7]) multiply(model, random("float32", [rows, 1024], rows));
  expect(model.memoryBytes).toBeLessThan(0.85 * 2 ** 20);
});
