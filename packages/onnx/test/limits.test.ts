import { externalFiles, readOnnx } from "@kernlet/onnx";
import { expect, test } from "vitest";
import {
  attribute,
  block,
  buildOnnx,
  elsewhere,
  graph,
  int,
  join,
  node,
  opset,
  ownFunction,
  port,
  stored,
} from "./build-model.ts";
import { failure } from "./failure.ts";

const edges = { inputs: [port("x", [2])], outputs: [port("y", [2])] };
const repeated = (bytes, times) => new Uint8Array(Buffer.alloc(bytes.length * times, bytes));
const withGraph = (...fields) => join(int(1, 10), block(7, fields), opset());

function nested(depth) {
  let inner = graph({});
  for (let level = 0; level < depth; level++)
    inner = graph({ nodes: [node("If", ["x"], [], { then_branch: attribute.graph(inner) })] });
  return withGraph(inner);
}

/** A model whose functions each call the next twice, so that `leaf` is read 2 to the power of `depth` times. */
function doubling(depth, ...leaf) {
  const calls = (level) => [node(`own.F${level}`, ["x"], ["half"]), node(`own.F${level}`, ["half"], ["y"])];
  const functions = Array.from({ length: depth }, (_, i) =>
    ownFunction(`F${i}`, ["x"], ["y"], i + 1 < depth ? calls(i + 1) : leaf),
  );
  return buildOnnx({ nodes: calls(0), ...edges }, functions);
}

const constant = (attributes) => [node("Constant", [], ["c"], attributes), node("Neg", ["x"], ["y"])];

test.each([
  ["deep subgraphs", () => nested(200), /nesting/],
  [
    "a function that calls itself",
    () =>
      buildOnnx(
        { nodes: [node("own.F", ["x"], ["y"])], ...edges },
        ownFunction("F", ["x"], ["y"], [node("own.F", ["x"], ["y"])]),
      ),
    /nesting/,
  ],
  ["functions that multiply", () => doubling(30, node("Neg", ["x"], ["y"])), /unfolds/],
  [
    "a long list in a function that multiplies",
    () => doubling(18, ...constant({ value_ints: block(8, repeated(Uint8Array.of(1), 10 ** 5)) })),
    /unfolds|steps/,
  ],
  [
    "many inputs in a function that multiplies",
    () => doubling(18, node("my.Own", Array(10 ** 4).fill("x"), ["y"])),
    /number of inputs/,
  ],
  ["millions of empty nodes", () => withGraph(repeated(block(1), 2 ** 21)), /items in a list|unfolds/],
  ["millions of fields in turn", () => withGraph(repeated(join(int(3, 0), int(4, 0)), 2 ** 20)), /fields in a message/],
  ["a rank of 17", () => buildOnnx({ inputs: [port("x", Array(17).fill(1))] }), /rank 17/],
  [
    "a huge sparse tensor",
    () =>
      buildOnnx({
        sparse: [join(block(1, stored("w", "float32", [0])), block(2, stored("", "int64", [0])), int(3, 2 ** 40))],
      }),
    /sparse/,
  ],
])("refuses %s", (_, make, message) => {
  expect(failure(() => readOnnx(make()))).toMatch(new RegExp(`^LimitExceeded: .*(${message.source})`));
});

test("the list of external files has limits too", () => {
  const constants = Array.from({ length: 4097 }, (_, location) => stored("w", "float32", [], elsewhere({ location })));
  expect(failure(() => externalFiles(buildOnnx({ constants })))).toMatch(/^LimitExceeded: .*external files/);
  expect(failure(() => externalFiles(nested(200)))).toMatch(/^LimitExceeded: .*nesting/);
});

test("a long chain in reverse order needs no deep stack", () => {
  const length = 20_000;
  const name = (i) => (i === 0 ? "x" : i === length ? "y" : `${i}`);
  const nodes = Array.from({ length }, (_, i) => node("Neg", [name(i)], [name(i + 1)])).reverse();
  expect(readOnnx(buildOnnx({ nodes, ...edges })).operatorCounts).toEqual(new Map([["Neg", length]]));
});

test("weights that are varints may be read again and again", () => {
  const w = stored("w", "int8", [2 ** 20], block(5, repeated(Uint8Array.of(3), 2 ** 20)));
  const [{ read }] = readOnnx(buildOnnx({ constants: [w], outputs: [block(1, "w")] })).subgraphs[0].values;
  for (let round = 0; round < 40; round++) expect(read().data.at(-1)).toBe(3);
});
