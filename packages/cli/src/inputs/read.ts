import { readNpy } from "@kernlet/npy";
import { quote, type Tensor } from "@kernlet/tensor-types";
import type { DescribedModel } from "kernlet";
import { EXIT, stage, wrongUsage } from "../failure.ts";
import { assignFiles } from "./assign.ts";
import { openInputFile } from "./file.ts";
import { fitInput } from "./fit.ts";
import { readImage } from "./image.ts";
import { readJson } from "./json.ts";
import type { InputOptions, Prepared, Reader } from "./reader.ts";
import { readSound } from "./sound.ts";
import { areTexts, readText } from "./text.ts";

const readArray: Reader = async (file, { input }) => ({ tensors: [fitInput(readNpy(await file.whole()), input)] });

/** JSON has no signature, so it alone goes by the file's name. */
function readerFor(file: string, head: Buffer): Reader {
  const start = head.toString("latin1");
  if (start.startsWith("\x93NUMPY")) return readArray;
  if (start.endsWith("WAVE")) return readSound;
  if (/\.json$/i.test(file)) return readJson;
  return /\.np[yz]$/i.test(file) ? readArray : readImage;
}

/** Reads a file as the model's input at `position`. */
export function readInput(
  model: DescribedModel,
  position: number,
  file: string,
  options: InputOptions,
): Promise<Prepared> {
  return stage(EXIT.badInput, quote(file), async () => {
    const opened = await openInputFile(file);
    return readerFor(file, await opened.range(0, 12))(
      opened,
      { model, position, input: model.inputs[position], about: model.metadata?.inputs[position] ?? {} },
      options,
    );
  });
}

/** Reads the files that a command line names for a single run, as a model's inputs in order. */
export async function readInputs(model: DescribedModel, args: readonly string[]): Promise<Tensor[]> {
  if (args.length === 1 && areTexts(model, args))
    return (await readText(model, args[0])).map(({ tensors }) => tensors[0]);
  const { runs } = assignFiles(model.inputs, args);
  if (runs.length > 1) throw wrongUsage(`too many files (${args.length}) for one run`, "UnknownInput");
  const tensors: Tensor[] = [];
  for (const [i, file] of runs[0].entries()) tensors.push((await readInput(model, i, file, {})).tensors[0]);
  return tensors;
}
