import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile } from "@kernlet/compiler";
import { compareOutputs, loadCases } from "@kernlet/conformance";
import { instantiate } from "@kernlet/runtime";
import { elementCount, KernletError } from "@kernlet/tensor-types";
import { readTflite } from "@kernlet/tflite";
import { expect, test } from "vitest";

const folder = fileURLToPath(new URL("../cases", import.meta.url));
/** Each case is compiled many times, so by default one in 16 is run. `KERNLET_OPEN_EVERY=1` runs all. */
const every = Number(process.env.KERNLET_OPEN_EVERY ?? 16);

/** The same elements, repeated or cut to fill another shape. */
function resized(tensor, shape) {
  const length = elementCount(shape) * (tensor.dtype === "complex64" ? 2 : 1);
  const data = tensor.data.constructor.from({ length }, (_, i) => tensor.data[i % tensor.data.length]);
  return { ...tensor, shape, data };
}

/** Inputs in which one size at a time is another. Dimensions that were equal stay equal, so most operators take them. */
function atOtherSizes(inputs) {
  if (inputs.some(({ data }) => data.length === 0)) return [];
  const sizes = [...new Set(inputs.flatMap(({ shape }) => shape))];
  const change = (from, to) =>
    inputs.map((input) =>
      resized(
        input,
        input.shape.map((size) => (size === from ? to : size)),
      ),
    );
  return sizes.flatMap((size) => [2 * size + 3, ...(size > 1 ? [1] : [])].map((other) => change(size, other)));
}

/** What a function returns, or the `KernletError` that it throws. */
function outcomeOf(attempt) {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof KernletError) return error;
    throw error;
  }
}

/** Kernels for open sizes may add in another order, which can move a quantized result by a step. */
function expected([name, tensor]) {
  const isFloat = /float|complex/.test(tensor.dtype);
  const largest =
    isFloat && tensor.data.reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 1);
  return { name, tensor, rtol: 0, atol: isFloat ? 1e-5 * largest : tensor.quantization ? 1 : 0 };
}

function differences(got, want) {
  if (got instanceof KernletError || want instanceof KernletError) {
    const show = (outcome) => (outcome instanceof KernletError ? `${outcome.code} (${outcome.message})` : "a result");
    return got.code === want.code ? [] : [`got ${show(got)}, want ${show(want)}`];
  }
  const named = Object.entries(got).map(([name, tensor]) => ({ name, tensor }));
  return compareOutputs(named, Object.entries(want).map(expected));
}

function problemsOf({ name, model, signature, runs }) {
  const graph = outcomeOf(() => readTflite(model, { seed: 1 }));
  if (graph instanceof KernletError || runs.length === 0) return [];
  const names = runs[0].inputs.map((input) => input.name);
  const load = (shapes, general = false) =>
    outcomeOf(() =>
      instantiate(compile(graph, { general, shapes: Object.fromEntries(names.map((key, i) => [key, shapes[i]])) })),
    );
  const run = (loaded, inputs) =>
    loaded instanceof KernletError
      ? loaded
      : outcomeOf(() => {
          loaded.reset();
          const entry = signature === undefined ? loaded : loaded.signatures[signature];
          return entry.runSync(Object.fromEntries(names.map((key, i) => [key, inputs[i]])));
        });
  const recorded = runs.map(({ inputs }) => inputs.map(({ tensor }) => tensor));
  const open = recorded[0].map(({ shape }) => shape.map(() => -1));
  const models = { ordinary: load(open), general: load(open, true), "ordinary, first": load(open) };
  const others = atOtherSizes(recorded[0]);
  return [...others, ...recorded].flatMap((inputs, i) => {
    const shapes = inputs.map(({ shape }) => shape);
    const exact = load(shapes);
    // The fault may lie in a signature that is not called.
    if (exact instanceof KernletError && graph.signatures.length > 1) return [];
    const want = run(exact, inputs);
    return Object.entries(models).flatMap(([mode, loaded]) => {
      if (mode === "ordinary, first" && i < others.length) return [];
      const got = run(loaded, inputs);
      if (mode === "general" && /was not compiled for/.test(got.message)) return [];
      return differences(got, want).map((problem) => `${name}, ${mode}, at ${JSON.stringify(shapes)}: ${problem}`);
    });
  });
}

const files = readdirSync(folder).filter((file) => file.endsWith(".jsonl"));
const cases = files.flatMap((file) => [...loadCases(join(folder, file))]).filter((_, i) => i % every === 0);

test.each(cases.map((item) => [item.name, item]))("%s is the same with open sizes as with exact ones", (_, item) => {
  expect(problemsOf(item)).toEqual([]);
});
