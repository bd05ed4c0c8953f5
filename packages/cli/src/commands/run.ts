import { quote } from "@kernlet/tensor-types";
import type { Command } from "commander";
import type { AnswerOptions } from "kernlet";
import { describeDevice, warnOfFloat32 } from "../devices/describe.ts";
import { addDeviceFlags, type DeviceFlags } from "../devices/flags.ts";
import { EXIT, Failure } from "../failure.ts";
import { assignFiles } from "../inputs/assign.ts";
import { addInputFlags, count, number } from "../inputs/flags.ts";
import { readInput } from "../inputs/read.ts";
import type { InputOptions, Prepared } from "../inputs/reader.ts";
import { readLabels } from "../inputs/text.ts";
import { addModelFlags, type ModelFlags } from "../models/flags.ts";
import { findModelFile, loadOptionsOf, openModel, pickSignature } from "../models/open.ts";
import { formatAnswer } from "../outputs/answers.ts";
import { type Destination, destinationsOf } from "../outputs/destinations.ts";
import { onlyClassifies, type RunResult, runOnce } from "../outputs/run-once.ts";
import { formatSummary } from "../outputs/summarize.ts";
import { tensorCells } from "../outputs/types.ts";
import { withProgress } from "../terminal/progress.ts";
import { printError, printReport, type ReportOptions, type Terminal } from "../terminal/report.ts";

const EXAMPLES = `
Examples:
  kernlet run classifier.tflite photo.jpg
  kernlet run detector.tflite photo.jpg --out boxes.png
  kernlet run model.onnx photo.jpg --device webgpu
  kernlet run model.tflite photos/*.jpg --range -1,1 --labels labels.txt --json
  kernlet run sounds.tflite clip.wav --top 3
  kernlet run model.tflite ids=ids.npy mask=mask.json --signature encode --out results`;

interface RunOptions extends ReportOptions, ModelFlags, DeviceFlags, InputOptions, Omit<AnswerOptions, "labels"> {
  readonly out?: string;
  readonly signature?: string;
  readonly labels?: string;
  readonly raw?: boolean;
}

interface RunReport extends RunResult {
  readonly inputs: readonly (Pick<Prepared, "preprocessing" | "assumption" | "warning"> & {
    readonly name: string;
    readonly file: string;
  })[];
}

const indent = (line: string): string => `  ${line}`;

/** `subject` heads the report of one run among many. `isNew` lets each note be said once. */
function format(
  { inputs, answer, picture, outputs }: RunReport,
  options: RunOptions,
  subject: string | undefined,
  isNew: (note: string) => boolean,
): string[] {
  const heads = inputs.flatMap(({ file, preprocessing }) =>
    preprocessing ? `${file}: ${preprocessing}` : file === subject ? `${file}:` : [],
  );
  const notes = inputs.flatMap(({ assumption }) => assumption ?? []);
  if (options.labels && !answer) notes.push("no output has one score for each of the labels");
  const wrote = (file?: string): string[] => (file ? [`wrote ${file}`] : []);
  const results =
    answer && !options.raw
      ? [...formatAnswer(answer), ...outputs.flatMap(({ file }) => wrote(file))]
      : outputs.flatMap((output) => [
          tensorCells(output).join("  "),
          ...[...formatSummary(output.summary), ...wrote(output.file)].map(indent),
        ]);
  const body = [...notes.filter(isNew).map((note) => `note: ${note}`), ...results, ...wrote(picture)];
  return [...heads, ...(heads.length > 0 ? body.map(indent) : body)];
}

async function run(terminal: Terminal, path: string, args: readonly string[], options: RunOptions): Promise<void> {
  const modelFile = await findModelFile(path);
  const loaded = await openModel(modelFile, await loadOptionsOf(modelFile, options));
  warnOfFloat32(terminal, options, describeDevice(loaded, options));
  const model = await pickSignature(modelFile, loaded, options.signature);
  const { runs, varying } = assignFiles(model.inputs, args);
  const subjects = runs.map((files) => files[varying] ?? "");
  const destinations = destinationsOf(options.out, subjects, runs.flat());
  const labels = options.labels === undefined ? undefined : await readLabels(options.labels);
  const settings = { ...options, labels, everyWindow: onlyClassifies(model, labels) };
  const said = new Set<string>();
  const isNew = (note: string): boolean => !said.has(note) && Boolean(said.add(note));
  for (const problem of loaded.metadata?.problems ?? [])
    printError(terminal, options, "warning", {
      code: "InvalidMetadata",
      message: `the metadata is left out in part: ${problem}`,
    });

  // The files that all runs share are read once, and a fault in one of them ends the command.
  const shared: Prepared[] = [];
  for (const [i, file] of runs[0].entries()) if (i !== varying) shared[i] = await readInput(model, i, file, settings);

  const runFiles = async (files: readonly string[], destination: Destination): Promise<RunReport> => {
    const prepared = [...shared];
    if (files.length > 0) prepared[varying] = await readInput(model, varying, files[varying], settings);
    loaded.reset();
    const inputs = prepared.map(({ preprocessing, assumption, warning }, i) => ({
      name: model.inputs[i].name,
      file: files[i],
      preprocessing,
      assumption,
      warning,
    }));
    return { inputs, ...(await runOnce(model, prepared, destination, settings)) };
  };

  const failures: Failure[] = [];
  for (const [i, files] of runs.entries()) {
    const subject = runs.length > 1 ? subjects[i] : undefined;
    try {
      const report = await withProgress(terminal, i, runs.length, () => runFiles(files, destinations[i]));
      for (const message of report.inputs.flatMap(({ warning }) => warning ?? []).filter(isNew))
        printError(terminal, options, "warning", { code: "LevelsLost", message });
      // A mask is too large for a report. `--out` has its scores.
      const record = { ...report, answer: report.answer && { ...report.answer, mask: undefined } };
      printReport(terminal, options, record, () => format(report, options, subject, isNew), 0);
    } catch (error) {
      if (subject === undefined) throw error;
      const failure = Failure.from(error, EXIT.failed, quote(subject));
      printError(terminal, options, "error", { code: failure.code, message: failure.message, file: subject });
      failures.push(failure);
    }
  }
  if (failures.length > 0)
    throw new Failure(failures[0].exitCode, "FilesFailed", `${failures.length} of ${runs.length} files failed`);
}

/** Adds `kernlet run`. */
export function addRun(program: Command, terminal: Terminal): void {
  const command = program
    .command("run")
    .description("Run a model, and print its classes, boxes or segments, or else a summary of its outputs.")
    .argument("<model>", "an ONNX or .tflite file")
    .argument(
      "[inputs...]",
      "an image, WAV, JSON or .npy file for each input, in order or as NAME=FILE; many files for one input make a run each",
    )
    .option(
      "-o, --out <path>",
      "a .png, .jpg or .webp file to draw the answer in, or a folder for that and the outputs as .npy",
    )
    .option("-s, --signature <name>", "run this signature instead of the main graph")
    .option("--labels <file>", "the names of the classes, one on each line")
    .option("--top <count>", "the most classes or boxes to show; 5 classes by default", count)
    .option(
      "--threshold <score>",
      "the least score to show; for boxes, the metadata's or 0.5 by default",
      number("a number"),
    )
    .option(
      "--seed <number>",
      "make the samples of random operators repeatable",
      number("a whole number", Number.isSafeInteger),
    )
    .option("--raw", "summarise the outputs even where their meaning is known");
  addInputFlags(addDeviceFlags(addModelFlags(command)))
    .optionsGroup("Options:")
    .addHelpText("after", EXAMPLES)
    .action((path: string, files: string[], options: RunOptions) => run(terminal, path, files, options));
}
