import { SourceBuilder } from "@kernlet/kerngen";
import type { Flow, Instruction, KernelCall, KernelRun, Program, Source } from "@kernlet/runtime";
import { byteLength, type Tensor, type TensorType, tensor } from "@kernlet/tensor-types";
import { constantOf } from "../constants.ts";
import { addressOf, firstResized, type Location } from "./memory.ts";
import { comment } from "./text.ts";
import { type Unit, unsupported } from "./unit.ts";

type Control = Exclude<Instruction, KernelRun>;

function isSame(a: Location, b: Location): boolean {
  return a.base === b.base && a.offset === b.offset;
}

function isTrue(condition: Location): string {
  return `is_set(${addressOf(condition)}, ${condition.bytes})`;
}

/** Writes the body of one C function, in which `arena` points to bytes. */
export class FunctionWriter {
  private readonly source = new SourceBuilder({ indentWidth: 2, maxDepth: Infinity });
  private readonly unit: Unit;
  private hasLoop = false;

  constructor(unit: Unit) {
    this.unit = unit;
    this.source.syncDepth(this.source, 1);
  }

  /** What has been written so far. */
  get lines(): string[] {
    const written = this.source.text.split("\n").slice(0, -1);
    return this.hasLoop ? ["  uint64_t iterations = 0;", ...written] : written;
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
  constant(value: Tensor | null): Location {
    if (!value) return this.unit.memory.reserve(0);
    if (value.dtype === "string") throw unsupported("it has a tensor of strings");
    return this.unit.memory.locate(constantOf(value));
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
    const given = run.inputs.map(({ register }) => registers[register]);
    this.assign(
      run.inputs.map(({ offset }, i) => ({ ...given[i], base: "arena", offset })),
      given,
    );
    this.follow(run.flow ?? [...run.calls.keys()], run);
  }

  private follow(flow: Flow, run: KernelRun): void {
    for (const item of flow) {
      if (typeof item === "number") {
        this.call(run.calls[item], run);
        continue;
      }
      const flag = isTrue({ base: "arena", offset: item.flag.offset, bytes: 1 });
      if (item.kind === "if") {
        this.source.branch(`if (${flag})`, () => this.follow(item.ifTrue, run));
        if (item.ifFalse.length > 0) this.source.branch("else", () => this.follow(item.ifFalse, run));
      } else {
        this.source.branch("for (;;)", () => {
          this.follow(item.head, run);
          this.iterate(flag, item.label);
          this.follow(item.body, run);
        });
      }
    }
  }

  private call({ kernel, parameters, sizes, tasks, label, failure }: KernelCall, run: KernelRun): void {
    const { memory, usesScratch } = this.unit;
    const addresses = parameters.map(({ constant, offset }) =>
      addressOf({ base: constant === undefined ? "arena" : memory.locate(run.constants[constant]).base, offset }),
    );
    if (sizes) addresses.push(addressOf(this.constant(tensor("int32", [sizes.length], sizes as readonly number[]))));
    if (usesScratch.has(kernel)) addresses.push(addressOf({ base: "arena", offset: run.arenaBytes }));
    this.source.line(comment(label));
    this.source.line(`${kernel}(${[...addresses.map((address) => `AT(${address})`), 0, tasks].join(", ")});`);
    if (!failure) return;
    const message = `${label}: ${failure.message.replaceAll("{}", "(a value)")}`;
    this.failIf(isTrue({ base: "arena", offset: failure.offset, bytes: 4 }), message);
  }

  /** Leaves a loop, or else counts one more iteration. */
  private iterate(goesOn: string, label: string): void {
    const { loopLimit } = this.unit;
    this.hasLoop = true;
    this.source.line(`if (!${goesOn}) break;`);
    this.failIf(`iterations++ == (${loopLimit})`, `${label}: a run's loops took more than ${loopLimit} iterations`);
  }

  private failIf(condition: string, message: string): void {
    this.source.line(`if (${condition}) return ${this.unit.failures.push(message)};`);
  }

  private control(instruction: Control, inputs: readonly Location[]): Location[] {
    if (instruction.kind === "host") throw unsupported(`${instruction.label} needs JavaScript`);
    if (instruction.kind === "if") {
      const [condition, ...args] = inputs;
      let results: Location[] = [];
      this.source.branch(`if (${isTrue(condition)})`, () => {
        results = this.keep(this.program(instruction.ifTrue as Program, args));
      });
      // A branch that is decided while compiling has nothing on its other side.
      const { instructions, results: given } = instruction.ifFalse as Program;
      if (instructions.length + given.length === 0) return results;
      this.source.branch("else", () => {
        const others = this.program(instruction.ifFalse as Program, args);
        if (firstResized(results, others) >= 0) {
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
      this.assign(carried.slice(carried.length - this.unit.stateNames.length), state);
      this.iterate(isTrue(kept), instruction.label);
      const next = this.program(instruction.body as Program, carried);
      if (firstResized(carried, next) >= 0) {
        throw unsupported(`${instruction.label} changes the shapes of the values that it carries`);
      }
      this.assign(carried, next);
    });
    return carried;
  }
}
