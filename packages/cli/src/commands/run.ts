import { typeOf } from "@kernlet/tensor-types";
import type { Command } from "commander";
import type { TensorInfo } from "kernlet";
import { readInputs } from "../inputs/read.ts";
import { openModel, pickSignature, readModelFile } from "../models/open.ts";
import { saveOutputs } from "../outputs/save.ts";
import { formatSummary, type Summary, summarize } from "../outputs/summarize.ts";
import { tensorCells } from "../outputs/types.ts";
import { printReport, type ReportOptions, type Terminal } from "../terminal/report.ts";

const EXAMPLES = `
Examples:
  kernlet run model.tflite input.npy
  kernlet run model.tflite ids=ids.npy mask=mask.npy --out results
  kernlet run model.tflite x.npy --signature encode --json`;

interface RunOptions extends ReportOptions {
  readonly out?: string;
  readonly signature?: string;
}

interface RunReport {
  readonly outputs: readonly (TensorInfo & { readonly summary: Summary; readonly file?: string })[];
}

async function run(path: string, files: readonly string[], options: RunOptions): Promise<RunReport> {
  const signature = pickSignature(await openModel(await readModelFile(path)), options.signature);
  const results = await signature.run(await readInputs(signature.inputs, files));
  const names = signature.outputs.map(({ name }) => name);
  const tensors = names.map((name) => results[name]);
  const saved = options.out === undefined ? [] : await saveOutputs(options.out, names, tensors);
  return {
    outputs: tensors.map((tensor, i) => ({
      name: names[i],
      ...typeOf(tensor),
      summary: summarize(tensor),
      file: saved[i],
    })),
  };
}

function format({ outputs }: RunReport): string[] {
  return outputs.flatMap((output) => [
    tensorCells(output).join("  "),
    ...[...formatSummary(output.summary), ...(output.file ? [`wrote ${output.file}`] : [])].map((line) => `  ${line}`),
  ]);
}

/** Adds `kernlet run`. */
export function addRun(program: Command, terminal: Terminal): void {
  program
    .command("run")
    .description("Run a model, and summarise its outputs.")
    .argument("<model>", "a .tflite file")
    .argument("[inputs...]", "a .npy file for each input, in order or as NAME=FILE")
    .option("-o, --out <folder>", "write each output there as a .npy file")
    .option("-s, --signature <name>", "run this signature instead of the main graph")
    .addHelpText("after", EXAMPLES)
    .action(async (path: string, files: string[], options: RunOptions) =>
      printReport(terminal, options, await run(path, files, options), format),
    );
}
