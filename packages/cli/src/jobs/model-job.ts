import { isDeepStrictEqual } from "node:util";
import type { Normalization } from "kernlet";
import { describeDevice, warnOfFloat32 } from "../devices/describe.ts";
import { assignFiles } from "../inputs/assign.ts";
import { readInput } from "../inputs/read.ts";
import type { InputOptions, Prepared } from "../inputs/reader.ts";
import { areTexts, readLabels, readText } from "../inputs/text.ts";
import type { ModelFile } from "../models/file.ts";
import { loadOptionsOf, openModel } from "../models/open.ts";
import { pickSignature, type Runnable } from "../models/runnable.ts";
import { onlyClassifies, runOnce } from "../outputs/run-once.ts";
import { printError, type Terminal } from "../terminal/report.ts";
import type { Job, RunOptions } from "./job.ts";

/** For each run, the file for each input, and how to read them. */
interface Feed {
  readonly runs: readonly (readonly string[])[];
  readonly varying: number;
  read(files: readonly string[], assumed?: Normalization): Promise<Prepared[]>;
}

/** One text fills all the inputs. */
function textFeed(model: Runnable, args: readonly string[]): Feed {
  const runs = args.map((file) => model.inputs.map(() => file));
  return { runs, varying: 0, read: ([file]) => readText(model, file) };
}

/** The files that all runs share are read once, and a fault in one of them ends the command. */
async function fileFeed(model: Runnable, args: readonly string[], options: InputOptions): Promise<Feed> {
  const { runs, varying } = assignFiles(model.inputs, args);
  const shared: Prepared[] = [];
  for (const [i, file] of runs[0].entries()) if (i !== varying) shared[i] = await readInput(model, i, file, options);
  const read: Feed["read"] = async (files, assumed) => {
    const prepared = [...shared];
    if (files.length > 0) prepared[varying] = await readInput(model, varying, files[varying], { ...options, assumed });
    return prepared;
  };
  return { runs, varying, read };
}

/** Loads one model, to run on the files of a command line. */
export async function modelJob(
  terminal: Terminal,
  file: ModelFile,
  args: readonly string[],
  options: RunOptions,
): Promise<Job> {
  const loaded = await openModel(file, await loadOptionsOf(file, options));
  warnOfFloat32(terminal, options, describeDevice(loaded, options));
  const model = await pickSignature(file, loaded, options.signature);
  const labels = options.labels === undefined ? undefined : await readLabels(options.labels);
  const settings = { ...options, labels, everyWindow: onlyClassifies(model, labels) };
  for (const problem of loaded.metadata?.problems ?? [])
    printError(terminal, options, "warning", {
      code: "InvalidMetadata",
      message: `the metadata is left out in part: ${problem}`,
    });
  const { runs, varying, read } = areTexts(model, args) ? textFeed(model, args) : await fileFeed(model, args, settings);
  let learnt: Normalization | undefined;
  const job: Job = {
    subjects: runs.map((files) => files[varying] ?? ""),
    files: runs.flat(),
    async run(index, destination) {
      const prepared = await read(runs[index], learnt);
      loaded.reset();
      const inputs = prepared.map(({ preprocessing, assumption, warning }, i) => ({
        name: model.inputs[i].name,
        file: runs[index][i],
        preprocessing,
        assumption,
        warning,
      }));
      const result = await runOnce(model, prepared, destination, settings);
      // Only its first picture shows which range of values an image-to-image model works in.
      const used = prepared[0]?.photo?.image.preparation;
      if (!learnt && result.answer?.kind === "image" && used?.normalizationFrom === "assumed") {
        learnt = result.answer.normalization;
        if (learnt && !isDeepStrictEqual(learnt, used.normalization)) return job.run(index, destination);
      }
      return { inputs, ...result };
    },
  };
  return job;
}
