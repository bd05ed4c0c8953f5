import type { CompiledModel, Entry, KernelRun, Port, Program } from "@kernlet/runtime";
import { byteLength, formatType, quote } from "@kernlet/tensor-types";
import { FunctionWriter } from "./function-writer.ts";
import { firstResized, type Location } from "./memory.ts";
import { identifiers } from "./text.ts";
import { type Unit, unsupported } from "./unit.ts";

/** An input or output, and where it lies in the arena. */
export interface PlacedPort extends Port {
  readonly offset: number;
}

/** A function that a user of the C code calls. */
export interface EntryPoint {
  readonly name: string;
  /** What its inputs' and outputs' names start with. */
  readonly scope: string;
  readonly description: string;
  readonly inputs: readonly PlacedPort[];
  readonly outputs: readonly PlacedPort[];
  readonly body: readonly string[];
}

/** A compiled function, and the places of its arguments and results. */
interface Written {
  readonly args: readonly Location[];
  readonly results: readonly Location[];
  readonly body: readonly string[];
}

/** Every run of kernels in a program, those in its branches and loops too. Once it has passed, every size is a number. */
export function kernelRunsOf({ sizing, instructions }: Program): KernelRun[] {
  if (sizing || instructions.some((instruction) => instruction.kind === "kernels" && instruction.layout)) {
    throw unsupported("it has sizes that are known only when it runs, and C needs a fixed shape for every input");
  }
  return instructions.flatMap((instruction) => {
    if (instruction.kind === "kernels") return instruction;
    if (instruction.kind === "host") throw unsupported(`${instruction.label} needs JavaScript`);
    const callees =
      instruction.kind === "if" ? [instruction.ifTrue, instruction.ifFalse] : [instruction.condition, instruction.body];
    return (callees as Program[]).flatMap(kernelRunsOf);
  });
}

/** Callers of a program that is one run of kernels put each input just where those read it, which saves a copy. */
function placeArgument({ instructions, results }: Program, register: number, bytes: number, unit: Unit): Location {
  const [only] = instructions;
  const isResult = results.some((result) => "register" in result && result.register === register);
  const direct =
    instructions.length === 1 &&
    only.kind === "kernels" &&
    !isResult &&
    only.inputs.find((input) => input.register === register);
  return direct ? { base: "arena", offset: direct.offset, bytes } : unit.memory.reserve(bytes);
}

function writeFunction(program: Program, { inputs, outputs }: Entry, state: readonly Location[], unit: Unit): Written {
  const refused = [...inputs, ...outputs].find(({ dtype, shape }) => dtype === "string" || shape.includes(-1));
  if (refused) {
    const maker = program.instructions.findLast((instruction) => instruction.kind !== "kernels");
    throw unsupported(`${quote(refused.name)} is ${formatType(refused)}${maker ? `, after ${maker.label}` : ""}`);
  }
  const args: Location[] = [];
  for (const port of inputs) args[port.position] = placeArgument(program, port.position, byteLength(port), unit);
  const writer = new FunctionWriter(unit);
  const all = writer.program(program, [...args, ...state]);
  const own = all.slice(0, all.length - state.length);
  // An output must lie in the arena, and not where the state is about to change.
  const isExposed = ({ base, offset }: Location): boolean =>
    base !== "arena" || state.some((place) => place.offset === offset);
  const results = own.map((result) => (isExposed(result) ? writer.keep([result])[0] : result));
  const next = all.slice(own.length);
  const resized = firstResized(state, next);
  if (resized >= 0)
    throw unsupported(`a run gives ${quote(unit.stateNames[resized])} its first value or another shape`);
  writer.assign(state, next);
  return { args, results, body: writer.lines };
}

function placed(ports: readonly Port[], places: readonly Location[]): PlacedPort[] {
  return ports.map((port) => ({ ...port, offset: places[port.position].offset }));
}

/** A model's entry points: `reset`, `run`, and one for each signature. */
export function writeEntryPoints(model: CompiledModel, unit: Unit): EntryPoint[] {
  const reset = new FunctionWriter(unit);
  let state = model.state.map(({ initial }) => reset.constant(initial));
  for (const setup of model.setup) state = reset.keep(reset.program(setup as Program, state));
  if (model.setup.length === 0) state = reset.keep(state);

  const written = new Map<number, Written>();
  const entryPoint = (entry: Entry, scope: string, description: string): EntryPoint => {
    const earlier = written.get(entry.callee);
    const own = earlier ?? writeFunction(model.functions[entry.callee] as Program, entry, state, unit);
    written.set(entry.callee, own);
    const ports = { inputs: placed(entry.inputs, own.args), outputs: placed(entry.outputs, own.results) };
    return { name: `run${scope}`, scope, description, ...ports, body: own.body };
  };
  const scopes = identifiers(model.signatures.map(({ name }) => name));
  return [
    {
      name: "reset",
      scope: "",
      description: "Gives the model's state its first values. Call it before the first run.",
      inputs: [],
      outputs: [],
      body: reset.lines,
    },
    entryPoint(model.main, "", "Runs the model's main graph."),
    ...model.signatures.map((entry, i) => entryPoint(entry, `_${scopes[i]}`, `Runs the signature '${entry.name}'.`)),
  ];
}
