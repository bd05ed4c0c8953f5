import * as sources from "kernlet";
import { onTestFinished } from "vitest";
// A worker runs a built script.
import * as built from "../dist/node.js";

const loader =
  ({ loadModel }, place) =>
  async (file, options = {}) => {
    const model = await loadModel(file, { ...place, ...options });
    onTestFinished(() => model.dispose());
    return model;
  };

/** Ways to load a model that must all behave alike, by name. */
export const PLACES = [
  ["on the calling thread", loader(sources, {})],
  ["on two threads", loader(sources, { threads: 2 })],
  ["in a worker", loader(built, { worker: true })],
];

/** The code and message of the `KernletError` that an action throws or rejects with. */
export async function errorOf(action) {
  try {
    await action();
  } catch (error) {
    if (error.name === "KernletError") return `${error.code}: ${error.message}`;
    throw error;
  }
  return "no error";
}

export const floats = (...values) => Float32Array.from(values);
export const valuesOf = async (running) => [...(await running).y.data];
