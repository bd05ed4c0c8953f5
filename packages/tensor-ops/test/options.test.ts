import { portableWasmTarget } from "@kernlet/kerngen";
import { expect, test } from "vitest";
import { constantOf, newOperand, operatorRegistry, prepare, Trace } from "../src/authoring.ts";
import * as ops from "../src/index.ts";
import { expectCode, expectTensor, floats, pattern } from "./helpers.ts";

const x = floats([2, 2], [0, 1, Math.log(3), 1]);
const refusal = (message) => expect.objectContaining({ code: "InvalidArgument", message });

test("a call names the option that it refuses, and lists the operator's own", () => {
  expect(() => ops.softmax(x, { dim: 0 })).toThrow(
    refusal('softmax: there is no option "dim", only beta, axis, flattens, output'),
  );
  expect(() => ops.relu(x, { alpha: 0 })).toThrow(refusal('relu: there is no option "alpha", only output'));
});

test("a kernel that is already compiled does not let an option through", () => {
  ops.abs(x);
  expectCode(() => ops.abs(x, { done: () => {} }), "InvalidArgument");
});

test("undefined counts as absent, and output is accepted everywhere", () => {
  const options = { axis: undefined, output: { dtype: "float32" } };
  expectTensor(ops.transpose(floats([1, 2], [3, 4]), options), [2, 1], [3, 4]);
});

test("every operator refuses a stray attribute", () => {
  const registry = operatorRegistry();
  for (const { definition } of Object.values(ops).filter((exported) => exported.definition)) {
    const trace = () => prepare(new Trace(portableWasmTarget), registry.get(definition.name), [], { stray: 0 });
    expect(trace, definition.name).toThrow(refusal(expect.stringContaining('no option "stray"')));
  }
});

test("a definition with no list gets whatever it is given", () => {
  const pick = { name: "pick", inputs: ["a", "b"], prepare: (_, inputs, { which }) => inputs[which] };
  const inputs = [newOperand(x), constantOf(x)];
  expect(prepare(new Trace(portableWasmTarget), pick, inputs, { which: 1 })[0]).toBe(inputs[1]);
});

test("softmax and logSoftmax work along any axis", () => {
  const shares = [0.25, 0.5, 0.75, 0.5];
  expectTensor(ops.softmax(x, { axis: 0 }), [2, 2], shares);
  expectTensor(ops.logSoftmax(x, { axis: -2 }), [2, 2], shares.map(Math.log));
  expectCode(() => ops.softmax(pattern([2]), { axis: 1 }), "InvalidAxis");
});

test("an int16 softmax follows its axis too", () => {
  const logits = ops.tensor("int16", [2, 2], [0, 1000, 1099, 1000], { scale: 0.001, zeroPoint: 0 });
  const output = { dtype: "int16", quantization: { scale: 2 ** -15, zeroPoint: 0 } };
  expectTensor(ops.dequantize(ops.softmax(logits, { axis: 0, output })), [2, 2], [0.25, 0.5, 0.75, 0.5]);
});
