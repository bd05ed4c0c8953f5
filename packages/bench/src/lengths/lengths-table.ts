import type { Case } from "@kernlet/conformance";
import { bytesOf, type Tensor, zeros } from "@kernlet/tensor-types";
import { loadModel, type Model } from "kernlet";
import { firstMismatch } from "../corpus.ts";
import { classifier } from "../generated/convolutional.ts";
import { noise } from "../generated/noise.ts";
import { NODE } from "../machine.ts";
import { type Column, type Measured, measureEach, type Row, type Table } from "../report.ts";
import { slicerOf, timePair } from "../speed/timing.ts";
import { type Sweep, sweep } from "./sweep.ts";

/** The recorded cases. Each has one input, whose last open size is its length. */
export const LENGTH_CASES: readonly string[] = ["any-length-transformer"];
const LONGEST = 512;
/** The lengths that are timed against kernels of their own: on a tile's edge, and off it. */
const EXACT_LENGTHS = [1, 19, 128, 501] as const;
const MIB = 2 ** 20;

type Figure = keyof Sweep | `exact${(typeof EXACT_LENGTHS)[number]}` | "memory" | "memoryAlone";

/** A model, and the values to fill its inputs with. */
interface Subject extends Case {
  readonly sample: Tensor;
}

/** An input whose last open size is `length`, and whose others are 1. */
function inputOf({ inputs: [{ dtype, shape }] }: Model, sample: Tensor, length: number): Tensor {
  const input = zeros(dtype, shape.map(Math.abs).with(shape.lastIndexOf(-1), length));
  const [from, to] = [bytesOf(sample), bytesOf(input)];
  for (let at = 0; at < to.length; at += from.length) to.set(from.subarray(0, to.length - at), at);
  return input;
}

function check(model: Model, run: Case["runs"][number]): void {
  const given = model.runSync(run.inputs.map(({ tensor }) => tensor));
  const named = model.outputs.map(({ name }) => ({ name, tensor: given[name] }));
  const wrong = firstMismatch({ runs: [run] }, [[named]]);
  if (wrong) throw new Error(`Kernlet is wrong: ${wrong}`);
}

/** The time of a model on an input over that of kernels for exactly its shape, which must give the same. */
async function overExact(open: Model, file: Uint8Array, input: Tensor): Promise<number> {
  const [{ name }] = open.inputs;
  const exact = await loadModel(file, { shapes: { [name]: input.shape } });
  try {
    const outputs = Object.entries(exact.runSync(input)).map(([name, tensor]) => ({
      name,
      tensor,
      atol: 1e-4,
      rtol: 1e-4,
    }));
    check(open, { inputs: [{ name, tensor: input }], outputs });
    const [first, second] = [exact, open].map((model) => slicerOf(() => model.runSync(input)));
    return (await timePair(first, second)).ratio;
  } finally {
    exact.dispose();
  }
}

async function measure({ model: file, runs, sample }: Subject): Promise<Measured<Figure>> {
  const [model, alone] = [await loadModel(file), await loadModel(file)];
  try {
    const swept = sweep(LONGEST, (length) => {
      const input = inputOf(model, sample, length);
      return () => model.runSync(input);
    });
    alone.runSync(inputOf(alone, sample, LONGEST));
    const figures: Row<Figure>["figures"] = {
      ...swept,
      memory: model.memoryBytes / MIB,
      memoryAlone: alone.memoryBytes / MIB,
    };
    for (const length of EXACT_LENGTHS) {
      figures[`exact${length}`] = await overExact(model, file, inputOf(model, sample, length));
    }
    for (const run of runs) check(model, run);
    return { figures, notes: [] };
  } finally {
    model.dispose();
    alone.dispose();
  }
}

/** What a model pays for taking any length or batch. Its time figures are costs: 1 is none. */
export function lengthsTable(cases: readonly Case[]): Table<Figure> {
  const subjects: Subject[] = [
    ...cases.map((own) => ({ ...own, sample: own.runs[own.runs.length - 1].inputs[0].tensor })),
    { name: "generated-any-batch-classifier", model: classifier(), runs: [], sample: noise([10_007], 0) },
  ];
  const columns: Column<Figure>[] = [
    { figure: "newMedian", title: "new/seen: median" },
    { figure: "newTotal", title: "total" },
    ...EXACT_LENGTHS.map((length, i) => ({
      figure: `exact${length}` as const,
      title: i === 0 ? `seen/exact: at ${length}` : `at ${length}`,
    })),
    { figure: "compilations", title: "compilations", isCount: true },
    { figure: "memory", title: "MiB" },
    { figure: "memoryAlone", title: `MiB, ${LONGEST} alone` },
  ];
  const host = `Lengths 1 to ${LONGEST} in ${NODE}`;
  return { host, threads: 1, columns, rows: measureEach(subjects, measure) };
}
