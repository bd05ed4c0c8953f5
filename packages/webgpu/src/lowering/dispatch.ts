// Puts the kernels of some units into the one kernel of their dispatch.
import {
  type Element,
  elementBytes,
  type Index,
  type Kernel,
  type KernelBuffer,
  type KernelBuilder,
  type Value,
} from "@kernlet/kerngen";
import { type Argument, barrier, inlineKernel, sharedMemory, uniforms, workgroups } from "@kernlet/kerngen/gpu";
import { asValue } from "@kernlet/tensor-ops/scheduling";
import { isFixed, type KernelStep, newOperand, plus, type Size, type Storage } from "@kernlet/tensor-ops/steps";
import { type Capabilities, GROUP_SIZE, MOST_STORAGE_BUFFERS } from "../capabilities.ts";
import { STAGE_BYTES } from "../schedules/tiles.ts";
import { argumentFor, declare, type Parameter, spillable } from "./parameters.ts";
import { accessesOf, groupsIn, hasLargeScratch, isPortable, type Part, piecesOf, stepsOf, type Unit } from "./parts.ts";

/** The name of the parameter that is not 0 once a kernel of the run has failed. */
export const HALT = "halt";

/** What all the runs of kernels of one model have in common, and whether this one has a kernel that can fail. */
export interface Setting extends Capabilities {
  readonly mayHalt: boolean;
}

/** A dispatch's kernel while it is being written. */
interface Frame {
  readonly k: KernelBuilder;
  readonly setting: Setting;
  readonly buffers: ReadonlyMap<Storage, readonly KernelBuffer[]>;
  readonly halt?: KernelBuffer;
  readonly scratch?: KernelBuffer;
  sizeOf(size: Size): Index;
}

function partsOf(unit: Unit): Part[] {
  return unit.stage ? [unit.stage.producer, unit] : [unit];
}

function failureOf({ step }: Unit): KernelStep | undefined {
  return step.kind === "kernel" && step.failure ? step : undefined;
}

/** The inputs and then the outputs, a status first among those. @param more The storage buffers beside them. */
function parametersOf(units: readonly Unit[], more: number, capabilities: Capabilities): Parameter[] {
  const elements = new Map<Storage, Element>();
  for (const { bindings, kernel } of units.flatMap(partsOf)) {
    for (const [i, { storage }] of bindings.entries()) {
      const [known, { element }] = [elements.get(storage), kernel.parameters[i]];
      // Only memory that is declared narrow can be written narrowly.
      if (!known || elementBytes(element) < elementBytes(known)) elements.set(storage, element);
    }
  }
  const accesses = units.map(accessesOf);
  const statuses = units.flatMap((unit) => failureOf(unit)?.outputs[0].storage ?? []);
  const outputs = new Set([...statuses, ...accesses.flatMap(({ writes }) => writes)]);
  const inputs = [...new Set(accesses.flatMap(({ reads }) => reads))].filter((storage) => !outputs.has(storage));
  const count = inputs.reduce((sum, storage) => sum + piecesOf(storage, capabilities), outputs.size + more);
  const spilled = spillable(inputs).slice(0, Math.max(0, count - MOST_STORAGE_BUFFERS));
  return [...inputs, ...outputs].map((storage) => ({
    storage,
    element: elements.get(storage) as Element,
    role: outputs.has(storage) ? "output" : spilled.includes(storage) ? "uniform" : "input",
    pieces: piecesOf(storage, capabilities),
  }));
}

/** @param staged What stands for the storage that lies in the workgroup's memory. */
function argumentsOf({ k, setting, buffers, sizeOf }: Frame, { bindings, sizes }: Part, staged?: Argument): Argument[] {
  const args = bindings.map(({ storage, byteOffset }) => {
    const own = buffers.get(storage);
    return own ? argumentFor(k, own, byteOffset, setting) : (staged as Argument);
  });
  return sizes.length > 0 ? [...args, (index) => asValue(sizeOf(sizes[Number(index.literal)]))] : args;
}

/** Runs the producer's tasks for one workgroup, and gives what stands for their results. */
function writeStage(
  frame: Frame,
  { producer, lanes, reach }: NonNullable<Unit["stage"]>,
  group: Value,
  member: Value,
): Argument {
  const { k } = frame;
  const { element } = producer.kernel.parameters[producer.bindings.length - 1];
  const buffer = sharedMemory(k, element, STAGE_BYTES / elementBytes(element));
  const staged = { buffer, byteOffset: group.mul(-reach * elementBytes(element)) };
  const first = group.mul(reach / lanes);
  k.loop(
    { from: first.add(member), to: first.add(reach / lanes).min(frame.sizeOf(producer.tasks)), step: GROUP_SIZE },
    (task) => inlineKernel(k, producer.kernel, argumentsOf(frame, producer, staged), { task }),
  );
  barrier();
  return staged;
}

function writeUnit(frame: Frame, unit: Unit, group: Value, member: Value): void {
  const { k, halt, scratch: buffer } = frame;
  const { kernel, step, stage } = unit;
  const args = argumentsOf(frame, unit, stage && writeStage(frame, stage, group, member));
  const task = kernel.workgroupSize ? group : group.mul(GROUP_SIZE).add(member);
  const run = (): void => {
    const scratch = buffer && { buffer, byteOffset: task.mul(kernel.scratchBytes) };
    inlineKernel(k, kernel, args, { task, member, scratch });
    const status = frame.buffers.get(failureOf(unit)?.outputs[0].storage as Storage);
    if (status && halt) k.if(status[0].load(0).ne(0), () => halt.store(0, 1));
  };
  // The dispatches after a failed one are on their way already. A bad index must not send them looping, or into a cache.
  const isClear = halt && isPortable(step) ? halt.load(0).eq(0) : undefined;
  const isWanted = kernel.workgroupSize ? undefined : task.lt(frame.sizeOf(unit.tasks));
  const condition = isClear && isWanted ? isClear.and(isWanted) : (isClear ?? isWanted);
  if (condition) k.if(condition, run);
  else run();
}

const kernelIds = new WeakMap<Kernel, number>();
let lastKernelId = 0;

/** Plain data that is equal for two dispatches of one run only if their kernels are. */
function recipeOf(units: readonly Unit[], parameters: readonly Parameter[]): KernelStep["recipe"] {
  const describe = ({ kernel, bindings }: Part): unknown => {
    if (!kernelIds.has(kernel)) kernelIds.set(kernel, ++lastKernelId);
    const places = bindings.map((own) => [
      parameters.findIndex(({ storage }) => storage === own.storage),
      own.byteOffset,
    ]);
    return [kernelIds.get(kernel), places];
  };
  const declared = parameters.map(({ storage, role, pieces }) => [
    role,
    pieces,
    role === "uniform" && storage.byteLength,
  ]);
  return { result: "i32", settings: [units.map((unit) => partsOf(unit).map(describe)), declared] };
}

/** The step that stands for the dispatch of some units. */
export function dispatchOf(units: readonly Unit[], setting: Setting): KernelStep {
  const steps = units.flatMap(stepsOf);
  const failure = units.map(failureOf).find(Boolean)?.failure;
  const [{ tasks, kernel }] = units;
  const scratch = hasLargeScratch(units[0])
    ? [newOperand({ dtype: "int32", shape: [tasks, kernel.scratchBytes / 4] })]
    : [];
  const parameters = parametersOf(units, scratch.length + (failure ? 1 : 0), setting);
  const ends = units.map(groupsIn).map((_, i, all) => all.slice(0, i + 1).reduce(plus));
  const used = [...ends, ...units.flatMap(partsOf).flatMap((part) => [part.tasks, ...part.sizes])];
  const sizes = [...new Set(used)].filter((size) => !isFixed(size));

  const build = (k: KernelBuilder): void => {
    const buffers = new Map(parameters.map((parameter) => [parameter.storage, declare(k, parameter)]));
    const [large] = scratch.map(() => k.output("scratch", "u8"));
    const isHalted = setting.mayHalt && steps.some(isPortable);
    const halt = failure ? k.output(HALT, "i32") : isHalted ? uniforms(k, HALT, "i32") : undefined;
    const values = sizes.length > 0 ? uniforms(k, "sizes", "i32") : undefined;
    const sizeOf = (size: Size): Index =>
      isFixed(size) ? size : (values as KernelBuffer).uniform(sizes.indexOf(size));
    const frame: Frame = { k, setting, buffers, halt, scratch: large, sizeOf };
    workgroups(k, sizeOf(ends[ends.length - 1]), GROUP_SIZE, (group, member) => {
      const writeFrom = (i: number): void => {
        const own = (): void => writeUnit(frame, units[i], i === 0 ? group : group.sub(sizeOf(ends[i - 1])), member);
        if (i === units.length - 1) own();
        else k.if(group.lt(sizeOf(ends[i])), own, () => writeFrom(i + 1));
      };
      writeFrom(0);
    });
  };
  const operandsOf = (isOutput: boolean): KernelStep["inputs"] =>
    parameters.flatMap(({ storage, role, pieces }) =>
      (role === "output") === isOutput ? new Array(pieces).fill({ ...storage.type, storage }) : [],
    );
  const { step: main } = units.find(({ step }) => step.kind === "kernel" && step.multiplyAdds) ?? units[0];
  return {
    kind: "kernel",
    name: [...new Set(steps.map((step) => (step.kind === "map" ? "map" : step.name)))].join("_"),
    labels: steps.flatMap(({ labels }) => labels),
    operator: main.operator ?? main.labels[0],
    inputs: operandsOf(false),
    outputs: [...operandsOf(true), ...scratch],
    failure,
    multiplyAdds: steps.map((step) => (step.kind === "kernel" && step.multiplyAdds) || 0).reduce(plus),
    recipe: recipeOf(units, parameters),
    launch: { tasks: ends[ends.length - 1], sizes },
    build,
  };
}
