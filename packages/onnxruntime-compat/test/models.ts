import { KernletError } from "kernlet";
import { attribute, buildOnnx, node, port } from "../../onnx/test/build-model.ts";
import { InferenceSession, Tensor } from "../src/index.ts";

/** `sum = a + b` and `negated = -a`. */
export const arithmetic = buildOnnx({
  nodes: [node("Add", ["a", "b"], ["sum"]), node("Neg", ["a"], ["negated"])],
  inputs: [port("a", ["batch", 2]), port("b", ["batch", 2])],
  outputs: [port("sum", ["batch", 2]), port("negated", ["batch", 2])],
});

/** Gives its input back. */
export const identity = (dtype: string) =>
  buildOnnx({
    nodes: [node("Identity", ["x"], ["y"])],
    inputs: [port("x", ["n"], dtype)],
    outputs: [port("y", ["n"], dtype)],
  });

/** `code` is the number of the type `to` in ONNX's schema. */
export const cast = (from: string, to: string, code: number) =>
  buildOnnx({
    nodes: [node("Cast", ["x"], ["y"], { to: attribute.int(code) })],
    inputs: [port("x", [3], from)],
    outputs: [port("y", [3], to)],
  });

/** The values that a token adds to the cache. */
export const WIDTH = 1024;

/** Appends a token to a cache, after `operator`, and gives the cache's largest value. */
const decoder = (operator?: string) =>
  buildOnnx({
    nodes: [
      ...(operator ? [node(operator, ["past"], ["changed"])] : []),
      node("Concat", [operator ? "changed" : "past", "token"], ["present"], { axis: attribute.int(2) }),
      node("ReduceMax", ["present"], ["most"], { keepdims: attribute.int(0) }),
    ],
    inputs: [port("token", [1, 1, 1, WIDTH]), port("past", [1, 1, "length", WIDTH])],
    outputs: [port("most", []), port("present", [1, 1, "length + 1", WIDTH])],
  });

/** Appends a token of two heads to both caches, and attends to them with it. */
export const attender = buildOnnx({
  nodes: [
    node("Concat", ["pastKeys", "token"], ["keys"], { axis: attribute.int(2) }),
    node("Concat", ["pastValues", "token"], ["values"], { axis: attribute.int(2) }),
    node("Transpose", ["keys"], ["turned"], { perm: attribute.ints([0, 1, 3, 2]) }),
    node("MatMul", ["token", "turned"], ["scores"]),
    node("Softmax", ["scores"], ["weights"]),
    node("MatMul", ["weights", "values"], ["y"]),
  ],
  inputs: [port("token", [1, 2, 1, 8]), ...["pastKeys", "pastValues"].map((name) => port(name, [1, 2, "length", 8]))],
  outputs: [port("y", [1, 2, 1, 8]), ...["keys", "values"].map((name) => port(name, [1, 2, "length + 1", 8]))],
});

export const emptyCache = () => new Tensor("float32", [], [1, 1, 0, WIDTH]);

/** With an operator, the cache cannot grow in place. */
export async function openDecoder(options?: InferenceSession.SessionOptions, operator?: string) {
  const session = await InferenceSession.create(decoder(operator), options);
  const step = (past: Tensor, value: number) =>
    session.run({ past, token: new Tensor(new Float32Array(WIDTH).fill(value), [1, 1, 1, WIDTH]) });
  return { session, step };
}

/** One value for each token in a cache. */
export const tokensIn = ({ data }: Tensor) => [...(data as Float32Array).filter((_, i) => i % WIDTH === 0)];

/** The code and the message of the `KernletError` that an action ends with. */
export async function failure(action: () => unknown): Promise<string> {
  try {
    await action();
  } catch (error) {
    if (error instanceof KernletError) return `${error.code}: ${error.message}`;
    throw error;
  }
  return "no error";
}
