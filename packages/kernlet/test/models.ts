import { KernletError } from "kernlet";
import { buildModel, type OperatorSpec, type SubgraphSpec } from "../../tflite/test/build-model.ts";

export const fileOf = (...subgraphs: SubgraphSpec[]) => buildModel({ subgraphs });

/** A subgraph of one operator from `x` to `y`. */
export const unary = (operator: OperatorSpec, shape = [2]): SubgraphSpec => ({
  tensors: ["x", "y"].map((name) => ({ name, shape })),
  operators: [{ inputs: [0], outputs: [1], ...operator }],
  inputs: [0],
  outputs: [1],
});

/** `y = x + addend` for `x` of shape [1, 2], or with `rows` of -1, any number of rows. */
export function adder(addend = [10, 20], rows = 1) {
  const type = { shape: [1, 2], shapeSignature: [rows, 2] };
  return fileOf({
    tensors: [
      { name: "x", ...type },
      { shape: [2], data: Float32Array.from(addend) },
      { name: "y", ...type },
    ],
    operators: [{ name: "ADD", inputs: [0, 1], outputs: [2] }],
    inputs: [0],
    outputs: [2],
  });
}

/** Counts from `x` up to 0, in a loop. */
export function counter() {
  const int = (name, value?) => ({ name, type: "int32" as const, shape: [], data: value && Int32Array.from(value) });
  const step = (name, operand, result) => ({
    tensors: [int("i"), int("operand", [operand]), result],
    operators: [{ name, inputs: [0, 1], outputs: [2] }],
    inputs: [0],
    outputs: [2],
  });
  return fileOf(
    { ...unary({ name: "WHILE", options: [93, 1, 2] }), tensors: [int("x"), int("y")] },
    step("NOT_EQUAL", 0, { type: "bool", shape: [] }),
    step("ADD", 1, int("next")),
  );
}

/** A dense layer of `size` by `size` and a softmax, on `size` rows: enough work to share between threads. */
export function denseLayer(size = 128) {
  const shape = [size, size];
  return fileOf({
    tensors: [{ name: "x", shape }, { shape, data: waves(size * size) }, { shape }, { name: "y", shape }],
    operators: [
      { name: "FULLY_CONNECTED", inputs: [0, 1, -1], outputs: [2] },
      { name: "SOFTMAX", inputs: [2], outputs: [3], options: [9, { float: 0.1 }] },
    ],
    inputs: [0],
    outputs: [3],
  });
}

export const waves = (length, phase = 0) => Float32Array.from({ length }, (_, i) => Math.sin(i * i + phase));

/** The values of a model's output `y` for these values of `x`. */
export const apply = (model, x = [1, 2]) => [
  ...model.runSync({ x: { dtype: "float32", shape: model.inputs[0].shape.map(Math.abs), data: Float32Array.from(x) } })
    .y.data,
];

/** The code and message of the `KernletError` that a promise rejects with. */
export async function failure(promise: Promise<unknown>) {
  try {
    await promise;
  } catch (error) {
    if (error instanceof KernletError) return `${error.code}: ${error.message}`;
    throw error;
  }
  return "no error";
}
