import { SourceBuilder } from "@kernlet/kerngen";
import type { Instruction, KernelRun, Program, Source } from "@kernlet/runtime";
import { byteLength, bytesOf, KernletError, type Tensor, type TensorType } from "@kernlet/tensor-types";
import { addressOf, type Location, type Memory } from "./memory.ts";
import { comment } from "./text.ts";

type Control = Exclude<Instruction, KernelRun>;

/** What the functions of one file share. */
export interface Unit {
  readonly memory: Memory;
  /** The kernels that take scratch memory. */
  readonly usesScratch: ReadonlySet<string>;
  /** The message of each status from 1 on. */
  readonly failures: string[];
  readonly stateCount: number;
}

/** The error for what C code cannot do. */
export function unsupported(problem: string): KernletError {
  return new KernletError("Unsupported", `it cannot be compiled to C: ${problem}`);
}

function isSame(a: Location, b: Location): boolean {
  return a.base === b.base && a.offset === b.offset;
}

/** Writes the body of one C function, in which `arena` points to bytes. */
export class FunctionWriter {
  private readonly source = new SourceBuilder({ indentWidth: 2, maxDepth: Infinity });
  private readonly unit: Unit;

  constructor(unit: Unit) {
    this.unit = unit;
    this.source.syncDepth(this.source, 1);
  }

  /** What has been written so far. */
  get lines(): string[] {
    return this.source.text.split("\n").slice(0, -1);
  }

  /** Runs a program on arguments at these places. Its results are valid until the next kernel runs. */
  program({ instructions, results }: Program, args: readonly Location[]): Location[] {
    const registers = [...args];
    const locate = (source: Source): Location =>
      "constant" in source ? this.constant(source.constant) : registers[source.register];
    for (const instruction of instructions) {
      if (instruction.kind === "kernels") {
        this.kernels(instruction, registers);
        for (const { register, offset, type } of instruction.outputs) {
          const made = { base: "arena", offset, bytes: byteLength(type as TensorType) };
          registers[register] = instruction === instructions.at(-1) ? made : this.keep([made])[0];
        }
      } else {
        const made = this.control(instruction, instruction.inputs.map(locate));
        for (const [i, register] of instruction.outputs.entries()) registers[register] = made[i];
      }
    }
    return results.map(locate);
  }

  /** A variable that has no value yet takes no memory. */
  constant(tensor: Tensor | null): Location {
    if (!tensor) return this.unit.memory.reserve(0);
    if (tensor.dtype === "string") throw unsupported("it has a tensor of strings");
    const bytes = bytesOf(tensor);
    return this.unit.memory.locate({ byteLength: bytes.length, write: (target) => target.set(bytes) });
  }

  /** Copies tensors to places of their own. */
  keep(sources: readonly Location[]): Location[] {
    const places = sources.map(({ bytes }) => this.unit.memory.reserve(bytes));
    this.assign(places, sources);
    return places;
  }

  /** Copies as if all at once: a loop may swap its values. */
  assign(places: readonly Location[], sources: readonly Location[]): void {
    const isOverwritten = (source: Location): boolean =>
      source.bytes > 0 && places.some((place, i) => isSame(place, source) && !isSame(place, sources[i]));
    const safe = sources.map((source) => (isOverwritten(source) ? this.keep([source])[0] : source));
    for (const [i, place] of places.entries()) {
      if (place.bytes > 0 && !isSame(place, safe[i]))
        this.source.line(`memcpy(${addressOf(place)}, ${addressOf(safe[i])}, ${place.bytes});`);
    }
  }

  private kernels(run: KernelRun, registers: readonly Location[]): void {
    const { memory, usesScratch, failures } = this.unit;
    const given = run.inputs.map(({ register }) => registers[register]);
    this.assign(
      run.inputs.map(({ offset }, i) => ({ ...given[i], base: "arena", offset })),
      given,
    );
    for (const { kernel, parameters, tasks, label, failure } of run.calls) {
      const addresses = parameters.map(({ constant, offset }) =>
        addressOf({ base: constant === undefined ? "arena" : memory.locate(run.constants[constant]).base, offset }),
      );
      if (usesScratch.has(kernel)) addresses.push(addressOf({ base: "arena", offset: run.arenaBytes }));
      this.source.line(comment(label));
      this.source.line(`${kernel}(${[...addresses.map((address) => `AT(${address})`), 0, tasks].join(", ")});`);
      if (!failure) continue;
      const status = failures.push(`${label}: ${failure.message.replace("{}", "(a value)")}`);
      this.source.line(`if (is_set(arena + ${failure.offset}, 4)) return ${status};`);
    }
  }

  private control(instruction: Control, inputs: readonly Location[]): Location[] {
    if (instruction.kind === "host") throw unsupported(`${instruction.label} needs JavaScript`);
    const isTrue = (condition: Location): string => `is_set(${addressOf(condition)}, ${condition.bytes})`;
    if (instruction.kind === "if") {
      const [condition, ...args] = inputs;
      let results: Location[] = [];
      this.source.branch(`if (${isTrue(condition)})`, () => {
        results = this.keep(this.program(instruction.ifTrue as Program, args));
      });
      this.source.branch("else", () => {
        const others = this.program(instruction.ifFalse as Program, args);
        if (others.some(({ bytes }, i) => bytes !== results[i].bytes)) {
          throw unsupported(`${instruction.label} gives a shape that depends on data`);
        }
        this.assign(results, others);
      });
      return results;
    }
    const carried = this.keep(inputs);
    this.source.branch("for (;;)", () => {
      const [answer, ...state] = this.program(instruction.condition as Program, carried);
      const [kept] = state.length > 0 ? this.keep([answer]) : [answer];
      this.assign(carried.slice(carried.length - this.unit.stateCount), state);
      this.source.line(`if (!${isTrue(kept)}) break;`);
      this.assign(carried, this.program(instruction.body as Program, carried));
    });
    return carried;
  }
}
