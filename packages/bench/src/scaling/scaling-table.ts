import { compile } from "@kernlet/compiler";
import type { Case } from "@kernlet/conformance";
import { instantiate } from "@kernlet/runtime";
import { bytesOf, KernletError, type Tensor, zeros } from "@kernlet/tensor-types";
import { readTflite } from "@kernlet/tflite";
import { NODE } from "../machine.ts";
import { type Column, type Measured, measureEach, type Row, type Table } from "../report.ts";
import { slicerOf, timePair } from "../speed/timing.ts";

const FACTOR = 10;

type Figure = `${"batch" | "pixels"}${"Time" | "Memory"}`;

/** A model, changed to take the one input that it is given. */
function loadFor(file: Uint8Array, input: Tensor): { run(): void; memoryBytes: number } {
  const graph = readTflite(file);
  const [main] = graph.subgraphs;
  const values = main.values.with(main.inputs[0], { ...main.values[main.inputs[0]], shape: input.shape });
  const model = instantiate(compile({ ...graph, subgraphs: graph.subgraphs.with(0, { ...main, values }) }));
  return { run: () => void model.runSync([input]), memoryBytes: model.memoryBytes };
}

/** An input repeated along its first axis or, if it has a batch of one, its second. */
function enlarged(input: Tensor, axis: number): Tensor {
  const large = zeros(input.dtype, input.shape.with(axis, FACTOR * input.shape[axis]));
  const bytes = bytesOf(input);
  for (let i = 0; i < FACTOR; i++) bytesOf(large).set(bytes, i * bytes.length);
  return large;
}

async function measure({ model, runs: [{ inputs }] }: Case): Promise<Measured<Figure>> {
  const figures: Row<Figure>["figures"] = {};
  const [{ tensor: input }] = inputs;
  if (inputs.length > 1 || input.shape.length !== 4) return { figures, notes: [] };
  const small = loadFor(model, input);
  for (const [axis, name] of (["batch", "pixels"] as const).entries()) {
    try {
      const large = loadFor(model, enlarged(input, axis));
      figures[`${name}Time`] = (await timePair(slicerOf(small.run), slicerOf(large.run))).ratio;
      figures[`${name}Memory`] = large.memoryBytes / small.memoryBytes;
    } catch (error) {
      // Many models reshape to constant sizes, and so take no other.
      if (!(error instanceof KernletError && error.code === "InvalidShape")) throw error;
    }
  }
  return { figures, notes: [] };
}

/** How many times the time and the memory an image model takes for ten times the batch, or ten times the height. */
export function scalingTable(cases: readonly Case[]): Table<Figure> {
  const columns: Column<Figure>[] = [
    { figure: "batchTime", title: "batch: time" },
    { figure: "batchMemory", title: "memory" },
    { figure: "pixelsTime", title: "pixels: time" },
    { figure: "pixelsMemory", title: "memory" },
  ];
  const host = `${FACTOR} times the input in ${NODE}`;
  return { host, threads: 1, columns, rows: measureEach(cases, measure) };
}
