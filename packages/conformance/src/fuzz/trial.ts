import { elementCount, sameShape, type Tensor, tensor, zeros } from "@kernlet/tensor-types";
import { KernletError, loadModel, type Model, type Signature, type TensorInfo } from "kernlet";
import type { Case } from "../case.ts";
import { edgeValue } from "./edge-values.ts";
import { isOnnx, isRefused, mutate } from "./mutate.ts";
import { Random } from "./random.ts";

const LIMITS = { memoryLimit: 2 ** 24, maxLoopIterations: 100 };
const MOST_INPUT_ELEMENTS = 2 ** 20;
const NEIGHBOURS = 40;

/** How one mutant fared. */
export interface Result {
  readonly outcome: "ran" | "loaded" | "refusedByReader" | "refusedByCompiler" | "refusedInRun" | "fault";
  /** For a fault: a line that is the same for faults with the same cause, then any details. */
  readonly problem?: string;
}

/** The case that a seed mutates. */
export function caseOf(cases: readonly Case[], seed: number): Case {
  return cases[seed % cases.length];
}

/** Cases that lie near each other are of one family, so their parts often fit. */
function donorsFor(cases: readonly Case[], seed: number): Uint8Array[] {
  const near = Array.from({ length: NEIGHBOURS }, (_, i) => caseOf(cases, Math.abs(seed + i - NEIGHBOURS / 2)));
  return near.map(({ model }) => model).filter(isOnnx);
}

/** The recorded input where it still fits, else data of the declared type. Integers, which may be sizes, get edge values. */
function inputFor(port: TensorInfo, random: Random, recorded?: Tensor): Tensor | undefined {
  const { dtype } = port;
  const declared = port.anyRank && recorded ? recorded.shape : port.shape;
  const shape = declared.map((size, axis) => (size === -1 ? (recorded?.shape[axis] ?? random.below(4)) : size));
  if (elementCount(shape.map((size) => size || 1)) > MOST_INPUT_ELEMENTS) return undefined;
  if (dtype === "string") return tensor(dtype, shape, Array(elementCount(shape)).fill("a b"));
  const input =
    recorded?.dtype === dtype && sameShape(recorded.shape, shape) ? structuredClone(recorded) : zeros(dtype, shape);
  if (input.data.length > 0 && random.oneIn(3)) {
    const at = random.below(input.data.length);
    if (input.dtype === "int32") input.data[at] = edgeValue(random);
    if (input.dtype === "int64") input.data[at] = BigInt(edgeValue(random)) << (random.oneIn(4) ? 32n : 0n);
  }
  return input;
}

function runOnce(signature: Signature, { runs }: Case, random: Random): boolean {
  const recorded = runs.length > 0 ? random.pick(runs).inputs : [];
  const inputs = signature.inputs.map((port) =>
    inputFor(port, random, recorded.find(({ name }) => name === port.name)?.tensor),
  );
  if (!inputs.every((input) => input !== undefined)) return false;
  signature.runSync(inputs);
  return true;
}

/** `InvalidKernel` means that an operator let through what it should have refused. */
function isRefusal(error: unknown): error is KernletError {
  return error instanceof KernletError && error.code !== "InvalidKernel";
}

function faultOf(error: unknown): Result {
  const root = (thrown: unknown): unknown => (thrown instanceof Error && thrown.cause ? root(thrown.cause) : thrown);
  const [message, ...frames] = String((root(error) as Error)?.stack ?? error).split("\n");
  const place = frames.find((frame) => /:\d+:\d+/.test(frame))?.trim() ?? "";
  return {
    outcome: "fault",
    problem: [`${message.replace(/-?\d[\d.e+]*/g, "N")} ${place}`, error, ...frames].join("\n"),
  };
}

/** Makes the mutant of a seed, loads it, and runs each way into it. */
export async function trial(cases: readonly Case[], seed: number): Promise<Result> {
  const original = caseOf(cases, seed);
  const random = new Random(seed);
  const file = mutate(original.model, random, donorsFor(cases, seed));
  let model: Model | undefined;
  try {
    model = await loadModel(file, LIMITS);
    const ran = [model, ...Object.values(model.signatures)].map((signature) => runOnce(signature, original, random));
    return { outcome: ran.includes(true) ? "ran" : "loaded" };
  } catch (error) {
    if (!isRefusal(error)) return faultOf(error);
    if (model) return { outcome: "refusedInRun" };
    return { outcome: isRefused(file) ? "refusedByReader" : "refusedByCompiler" };
  } finally {
    model?.dispose();
  }
}
