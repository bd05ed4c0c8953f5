import { missingOperators } from "@kernlet/compiler";
import type { Graph } from "@kernlet/graph";
import { KernletError } from "@kernlet/tensor-types";
import {
  type FamilyName,
  familyOf,
  type GpuModel,
  loadModel,
  type Metadata,
  type Model,
  type ModelGraph,
  type ProfileEntry,
} from "kernlet";
import { type DeviceReport, describeDevice } from "../devices/describe.ts";
import { DEVICES } from "../devices/devices.ts";
import type { DeviceFlags } from "../devices/flags.ts";
import { messageOf } from "../failure.ts";
import { exampleInputs } from "../inputs/examples.ts";
import { countConstants, countOperators, declaredPorts, estimateMultiplyAdds, type Ports } from "./declared.ts";
import type { ModelFile } from "./file.ts";
import type { ModelFlags } from "./flags.ts";
import { loadOptionsOf } from "./open.ts";

interface Problem {
  readonly code: string;
  readonly message: string;
}

/** A step that a model on a GPU leaves to the CPU. `step` is its place in the running order, from 1. */
type CpuStep = Pick<ProfileEntry, "label" | "kernel" | "calls"> & { readonly step: number };

/** Which of a run's steps are on the CPU, or why there was no run to tell. */
export type Placement = { readonly steps: number; readonly onCpu: readonly CpuStep[] } | { readonly problem: Problem };

/** All that `kernlet inspect` reports. */
export interface Description extends Ports {
  readonly signatures: readonly (Ports & { readonly name: string })[];
  readonly format: ModelGraph["format"];
  /** Where the metadata and the shapes show one. */
  readonly family?: FamilyName;
  readonly loads: boolean;
  /** Why it does not load. */
  readonly problem?: Problem;
  readonly device?: DeviceReport;
  /** Only for a model that loads on a GPU. */
  readonly placement?: Placement;
  readonly missingOperators: readonly string[];
  readonly operators: ReturnType<typeof countOperators>;
  readonly constants: ReturnType<typeof countConstants>;
  /** Counted in one run where the model runs, and otherwise estimated from its declared shapes. */
  readonly multiplyAdds: { readonly count: number; readonly estimated: boolean };
  /** With any external data. */
  readonly fileBytes: number;
  readonly memoryBytes?: number;
  readonly metadata?: Metadata;
  /** The named blocks of bytes that came with the model. */
  readonly blocks: readonly { readonly name: string; readonly bytes: number }[];
}

/** What is wrong with the model belongs in the report. Anything else, such as a missing device, ends the command. */
function refusal(error: unknown): KernletError {
  if (error instanceof KernletError && error.code !== "DeviceUnavailable") return error;
  throw error;
}

function problemOf(error: KernletError): Problem {
  return { code: error.code, message: messageOf(error) };
}

/** The steps of one run of the main graph on made-up inputs, if it takes them. */
async function stepsOf(graph: Graph, model: Model | GpuModel): Promise<ProfileEntry[] | KernletError> {
  try {
    return await model.profile(exampleInputs(graph, model), { milliseconds: 0 });
  } catch (error) {
    // A sound model may refuse made-up inputs, such as a shape of zeros.
    return refusal(error);
  }
}

function multiplyAddsOf(graph: Graph, steps?: ProfileEntry[] | KernletError): Description["multiplyAdds"] {
  if (!Array.isArray(steps)) return { count: estimateMultiplyAdds(graph), estimated: true };
  return { count: steps.reduce((sum, step) => sum + step.multiplyAdds, 0), estimated: false };
}

function placementOf(steps: ProfileEntry[] | KernletError): Placement {
  if (!Array.isArray(steps)) return { problem: problemOf(steps) };
  const onCpu = steps.flatMap(({ device, label, kernel, calls }, i) =>
    device ? [] : { step: i + 1, label, kernel, calls },
  );
  return { steps: steps.length, onCpu };
}

/** Describes a model, whether or not it can run. */
export async function describeModel(file: ModelFile, flags: ModelFlags & DeviceFlags): Promise<Description> {
  const options = await loadOptionsOf(file, flags);
  const { format, graph, metadata, fileBytes } = await file.read();
  const loaded = await loadModel(file.source, options).catch(refusal);
  const model = loaded instanceof KernletError ? undefined : loaded;
  const steps = model && (await stepsOf(graph, model));
  // A loaded model's output shapes are inferred, and a file's may be empty or wrong.
  const { inputs, outputs, signatures } = model ?? declaredPorts(graph);
  return {
    format,
    family: familyOf({ inputs, outputs, metadata }),
    loads: model !== undefined,
    problem: loaded instanceof KernletError ? problemOf(loaded) : undefined,
    device: model && describeDevice(model, flags),
    placement: steps && DEVICES[flags.device].isGpu ? placementOf(steps) : undefined,
    missingOperators: missingOperators(graph),
    inputs,
    outputs,
    signatures: Object.entries<Ports>(signatures).map(([name, { inputs, outputs }]) => ({ name, inputs, outputs })),
    operators: countOperators(graph),
    constants: countConstants(graph),
    multiplyAdds: multiplyAddsOf(graph, steps),
    fileBytes,
    memoryBytes: model?.memoryBytes,
    metadata,
    blocks: [...graph.metadata].map(([name, { length }]) => ({ name, bytes: length })),
  };
}
