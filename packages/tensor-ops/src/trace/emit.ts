import {
  defineKernel,
  elementBytes,
  fingerprint,
  type Kernel,
  type KernelBuilder,
  type Target,
} from "@kernlet/kerngen";
import { isFixed } from "../sizes/arithmetic.ts";
import { buildMap, declareMapping } from "./emit-mapping.ts";
import { collectSizes, type Launch } from "./loops.ts";
import { elementOf, loadedElement, type Storage } from "./operand.ts";
import { type KernelStep, type MapStep, mappingOf, type Sink } from "./steps.ts";

/** The place at which a parameter of a kernel starts. */
export interface Binding {
  readonly storage: Storage;
  readonly byteOffset: number;
}

/** A step's kernel, and what to call it with. */
export interface Emitted extends Required<Launch> {
  readonly kernel: Kernel;
}

/** Where each parameter of a step's kernel starts. Fixed offsets go here, so that steps which differ in them alone share code. */
export function bindingsOf(step: MapStep | KernelStep): Binding[] {
  const mapping = mappingOf(step);
  const operands = step.kind === "map" ? [] : [...step.inputs, ...step.outputs];
  const views = mapping ? [...mapping.sources, mapping.destination] : [];
  return [
    ...operands.map(({ storage }) => ({ storage, byteOffset: 0 })),
    ...views.map(({ storage, offset, element }) => ({
      storage,
      byteOffset: isFixed(offset) ? offset * elementBytes(element) : 0,
    })),
  ];
}

/** The length of a fingerprint of about eight operations. */
const LONG_FORMULA = 300;

function hasLongEpilogue(step: MapStep | KernelStep): boolean {
  if (step.kind === "map" || !step.epilogue || !step.recipe) return false;
  const { sources, formula } = step.epilogue;
  const elements = [step.recipe.result, ...sources.map(({ element }) => loadedElement(element))];
  return fingerprint(elements, formula).length > LONG_FORMULA;
}

function buildKernel(k: KernelBuilder, step: KernelStep, isLong: boolean): void {
  const buffers = [
    ...step.inputs.map((operand, i) => k.input(`input${i}`, elementOf(operand))),
    ...step.outputs.map((operand, i) => k.output(`output${i}`, elementOf(operand))),
  ];
  const write = step.epilogue && declareMapping(k, step.epilogue);
  const sink: Sink = (row, column, values, count) => write?.([row, column], values[0].lanes, count, values);
  step.build(k, buffers, Object.assign(sink, { isLong }));
}

/**
 * Builds the kernel of a step. If that uses open sizes, it takes them in one more parameter.
 * @param writeMap How a map is cut into tasks.
 */
export function emit(step: MapStep | KernelStep, target: Target, writeMap: typeof buildMap = buildMap): Emitted {
  if (step.kind === "kernel" && step.launch) {
    return { kernel: defineKernel(step.name, (k) => step.build(k, [], () => {})), ...step.launch };
  }
  let launch: Launch = { sizes: [] };
  const isLong = hasLongEpilogue(step);
  const kernel = defineKernel(step.kind === "map" ? "map" : step.name, (k) => {
    launch = collectSizes(k, () =>
      step.kind === "map" ? writeMap(k, step.mapping, target) : buildKernel(k, step, isLong),
    );
  });
  return { kernel, tasks: launch.tasks ?? kernel.tasks, sizes: launch.sizes };
}
