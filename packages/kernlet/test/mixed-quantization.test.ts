import { loadModel } from "kernlet";
import { describe, expect, test } from "vitest";
import { failure, fileOf } from "./models.ts";

const plain = { type: "int8" as const, shape: [2] };
const scaled = { ...plain, quantization: { scale: [0.5], zeroPoint: [0] } };

function fileWith(name, operands, output) {
  const inputs = [...operands.keys()];
  const outputs = [inputs.length];
  return fileOf({
    tensors: [...operands, { ...output, name: "y" }],
    operators: [{ name, inputs, outputs }],
    inputs,
    outputs,
  });
}

describe.each([
  ["first", [plain, scaled]],
  ["second", [scaled, plain]],
])("where only the %s operand has no scale", (_, operands) => {
  test.each([
    ["ADD", scaled],
    ["LESS", { type: "bool" }],
    ["CONCATENATION", scaled],
  ])("%s is refused", async (name, output) => {
    const message = await failure(loadModel(fileWith(name, operands, output)));
    expect(message).toMatch(new RegExp(`^Invalid(Type|Quantization): ${name}.*(quantized|scale)`));
  });

  test("SELECT_V2 moves the stored numbers", async () => {
    const model = await loadModel(fileWith("SELECT_V2", [{ type: "bool", shape: [2] }, ...operands], scaled));
    const { y } = model.runSync([Uint8Array.of(1, 0), Int8Array.of(1, 2), Int8Array.of(3, 4)]);
    expect([...y.data]).toEqual([1, 4]);
  });
});
