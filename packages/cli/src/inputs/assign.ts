import { existsSync } from "node:fs";
import { formatType, quote } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";
import { type Failure, wrongUsage } from "../failure.ts";

/** The files of a command line, sorted into runs. */
export interface Assignment {
  /** For each run, the file for each of the model's inputs. */
  readonly runs: readonly (readonly string[])[];
  /** The position of the input whose file differs between the runs. */
  readonly varying: number;
}

/**
 * An argument `NAME=FILE` takes the input of that name or alias, and the other arguments take the remaining inputs in
 * order. Where a single input remains, each of them makes a run.
 */
export function assignFiles(inputs: readonly TensorInfo[], args: readonly string[]): Assignment {
  const wanted = inputs.map((input) => `${quote(input.name)} ${formatType(input)}`).join(", ") || "no inputs";
  const misuse = (code: string, problem: string): Failure => wrongUsage(`${problem}; the model takes ${wanted}`, code);

  // Names and paths may both hold "=", so the model's own names say where an argument splits.
  const longestFirst = inputs
    .flatMap((input) => [input.name, ...(input.aliases ?? [])].map((name) => ({ name, input })))
    .sort((a, b) => b.name.length - a.name.length);
  const named = new Map<TensorInfo, string>();
  const positional: string[] = [];
  for (const arg of args) {
    const { name = "", input } = longestFirst.find(({ name }) => arg.startsWith(`${name}=`)) ?? {};
    if (input && named.has(input)) throw misuse("InvalidArgument", `input ${quote(input.name)} is given twice`);
    if (input) named.set(input, arg.slice(name.length + 1));
    else if (!arg.includes("=") || existsSync(arg)) positional.push(arg);
    else throw misuse("UnknownInput", `there is no input ${quote(arg.split("=")[0])}, and no file ${quote(arg)}`);
  }
  if (named.size === inputs.length - 1 && positional.length > 0) {
    const runs = positional.map((file) => inputs.map((input) => named.get(input) ?? file));
    return { runs, varying: inputs.findIndex((input) => !named.has(input)) };
  }
  if (args.length > inputs.length) throw misuse("UnknownInput", `too many files (${args.length})`);
  const files = inputs.map((input) => {
    const file = named.get(input) ?? positional.shift();
    if (file === undefined) throw misuse("MissingInput", `input ${quote(input.name)} has no file`);
    return file;
  });
  return { runs: [files], varying: 0 };
}
