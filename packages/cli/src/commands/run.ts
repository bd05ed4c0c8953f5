import { quote } from "@kernlet/tensor-types";
import { type Command, Option } from "commander";
import { FAMILY_NAMES } from "kernlet";
import { addDeviceFlags } from "../devices/flags.ts";
import { EXIT, Failure } from "../failure.ts";
import { addInputFlags } from "../inputs/flags.ts";
import { bundleJob } from "../jobs/bundle-job.ts";
import type { Job, RunOptions, RunReport } from "../jobs/job.ts";
import { modelJob } from "../jobs/model-job.ts";
import { findFile, pickModel } from "../models/file.ts";
import { addModelFlags } from "../models/flags.ts";
import { formatAnswer, withoutArrays } from "../outputs/answers.ts";
import { destinationsOf } from "../outputs/destinations.ts";
import { formatSummary } from "../outputs/summarize.ts";
import { tensorCells } from "../outputs/types.ts";
import { count, number } from "../terminal/flags.ts";
import { withProgress } from "../terminal/progress.ts";
import { printError, printReport, type Terminal } from "../terminal/report.ts";
import { indent } from "../terminal/text.ts";

const EXAMPLES = `
Examples:
  kernlet run classifier.tflite photo.jpg
  kernlet run detector.tflite photo.jpg --out boxes.png
  kernlet run model.onnx photo.jpg --device webgpu
  kernlet run model.tflite photos/*.jpg --range -1,1 --labels labels.txt --json
  kernlet run face_landmarker.task photo.jpg --out points.png
  kernlet run sentiment.tflite review.txt
  kernlet run sounds.tflite clip.wav --top 3
  kernlet run model.tflite ids=ids.npy mask=mask.json --signature encode --out results`;

/** `subject` heads the report of one run among many. `isNew` lets each note be said once. */
function format(
  { inputs, answer, notes, picture, outputs }: RunReport,
  options: RunOptions,
  subject: string | undefined,
  isNew: (note: string) => boolean,
): string[] {
  const described = inputs.filter(({ preprocessing }) => preprocessing);
  const heads = inputs.flatMap(({ file, preprocessing }) => {
    if (preprocessing) return `${file}: ${preprocessing}`;
    return file === subject && !described.some((other) => other.file === file) ? `${file}:` : [];
  });
  const remarks = [
    ...inputs.flatMap(({ assumption }) => assumption ?? []),
    ...(options.raw ? [] : notes.map(({ message }) => message)),
  ];
  const wrote = (file?: string): string[] => (file ? [`wrote ${file}`] : []);
  const results =
    answer && !options.raw
      ? [...formatAnswer(answer), ...outputs.flatMap(({ file }) => wrote(file))]
      : outputs.flatMap((output) => [
          tensorCells(output).join("  "),
          ...[...formatSummary(output.summary), ...wrote(output.file)].map(indent),
        ]);
  const body = [...remarks.filter(isNew).map((note) => `note: ${note}`), ...results, ...wrote(picture)];
  return [...heads, ...(heads.length > 0 ? body.map(indent) : body)];
}

async function jobFor(terminal: Terminal, path: string, args: readonly string[], options: RunOptions): Promise<Job> {
  const file = await findFile(path, options);
  if (!("bundle" in file)) return modelJob(terminal, file, args, options);
  if (file.bundle.models.length > 1) return bundleJob(terminal, file, args, options);
  return modelJob(terminal, await pickModel(file), args, options);
}

async function run(terminal: Terminal, path: string, args: readonly string[], options: RunOptions): Promise<void> {
  const job = await jobFor(terminal, path, args, options);
  const { subjects } = job;
  const destinations = destinationsOf(options.out, subjects, job.files);
  const said = new Set<string>();
  const isNew = (note: string): boolean => !said.has(note) && Boolean(said.add(note));

  const failures: Failure[] = [];
  for (const [i, destination] of destinations.entries()) {
    const subject = subjects.length > 1 ? subjects[i] : undefined;
    try {
      const report = await withProgress(terminal, i, subjects.length, () => job.run(i, destination));
      for (const message of report.inputs.flatMap(({ warning }) => warning ?? []).filter(isNew))
        printError(terminal, options, "warning", { code: "LevelsLost", message });
      const record = { ...report, answer: report.answer && withoutArrays(report.answer) };
      printReport(terminal, options, record, () => format(report, options, subject, isNew), 0);
    } catch (error) {
      if (subject === undefined) throw error;
      const failure = Failure.from(error, EXIT.failed, quote(subject));
      printError(terminal, options, "error", { code: failure.code, message: failure.message, file: subject });
      failures.push(failure);
    }
  }
  if (failures.length > 0)
    throw new Failure(failures[0].exitCode, "FilesFailed", `${failures.length} of ${subjects.length} files failed`);
}

/** Adds `kernlet run`. */
export function addRun(program: Command, terminal: Terminal): void {
  const command = program
    .command("run")
    .description("Run a model, and print its classes, boxes, keypoints or segments, or else a summary of its outputs.")
    .argument("<model>", "an ONNX, .tflite or .task file")
    .argument(
      "[inputs...]",
      "an image, WAV, JSON, .npy or .txt file for each input, in order or as NAME=FILE; many files for one input make a run each",
    )
    .option(
      "-o, --out <path>",
      "a .png, .jpg or .webp file to draw the answer in, or a folder for that and the outputs as .npy",
    )
    .option("-s, --signature <name>", "run this signature instead of the main graph")
    .addOption(
      new Option("--family <name>", "prepare the image and read the outputs as for this family").choices(FAMILY_NAMES),
    )
    .option("--labels <file>", "the names of the classes, one on each line")
    .option("--top <count>", "the most classes, boxes or subjects to show; 5 classes by default", count)
    .option(
      "--threshold <score>",
      "the least score to show; by default the metadata's, or the family's usual one",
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
