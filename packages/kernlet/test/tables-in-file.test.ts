import { loadModel, tensor } from "kernlet";
import { expect, test } from "vitest";
import { buildOnnx, node, port, raw } from "../../onnx/test/build-model.ts";

const [ROWS, WIDTH] = [70_000, 64];
const table = tensor(
  "float32",
  [ROWS, WIDTH],
  new Float32Array(ROWS * WIDTH).map((_, i) => i),
);

/** Picks rows, and also multiplies them by so many columns. */
function embedder(columns) {
  return buildOnnx({
    inputs: [port("ids", [1, "length"], "int64")],
    constants: [raw("table", table), raw("w", tensor("float32", [WIDTH, columns], new Float32Array(WIDTH * columns)))],
    nodes: [node("Gather", ["table", "ids"], ["rows"]), node("MatMul", ["rows", "w"], ["y"])],
    outputs: [port("rows"), port("y")],
  });
}

test.each([
  [2 ** 16, false],
  [1, true],
])("beside %i columns of other weights, a large table is in memory: %s", async (columns, isInMemory) => {
  const model = await loadModel(embedder(columns));
  const pick = (...ids) => model.runSync(tensor("int64", [1, ids.length], ids)).rows;
  for (const id of [ROWS, -ROWS - 1])
    expect(() => pick(0, id)).toThrow(`index ${id} is outside an axis of size ${ROWS}`);
  const { shape, data } = pick(5, -1, 0);
  expect([shape, data[0], data[2 * WIDTH - 1], data[2 * WIDTH]]).toEqual([
    [1, 3, WIDTH],
    5 * WIDTH,
    ROWS * WIDTH - 1,
    0,
  ]);
  expect(model.memoryBytes > table.data.byteLength + 4 * WIDTH * columns).toBe(isInMemory);
  model.dispose();
});
