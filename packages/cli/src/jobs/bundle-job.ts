import { readFile } from "node:fs/promises";
import { quote } from "@kernlet/tensor-types";
import { familyOf, type GpuModel, loadBundle, type Model, type Note, recognize } from "kernlet";
import { describeDevice, warnOfFloat32 } from "../devices/describe.ts";
import { EXIT, stage, wrongUsage } from "../failure.ts";
import { decodeImage } from "../inputs/image.ts";
import type { BundleFile } from "../models/bundle.ts";
import { mustPick } from "../models/file.ts";
import { deviceOptionsOf } from "../models/open.ts";
import { withFlag } from "../outputs/notes.ts";
import { savePicture } from "../outputs/picture.ts";
import { flagOf } from "../terminal/flags.ts";
import type { Terminal } from "../terminal/report.ts";
import type { Job, RunOptions } from "./job.ts";

const FOR_ONE_MODEL = "shape signature labels family raw fit range mean std layout size sampleRate".split(" ");

/** Loads a bundle's detector and landmark model, to run in turn on each image of a command line. */
export async function bundleJob(
  terminal: Terminal,
  file: BundleFile,
  images: readonly string[],
  options: RunOptions,
): Promise<Job> {
  const stray = FOR_ONE_MODEL.find((flag) => flag in options);
  if (stray) throw mustPick(file, `${flagOf(stray)} is for one model`);
  const settings = await deviceOptionsOf(options);
  const pair = await stage(EXIT.badModel, quote(file.path), async () => {
    const bundle = await loadBundle(file.source, settings);
    return bundle.landmarker().catch((error: { code?: string }) => {
      throw error.code === "NameNotFound" ? mustPick(file, "the bundle has no detector with a landmark model") : error;
    });
  });
  if (images.length === 0) throw wrongUsage("the bundle takes an image, and has no file", "MissingInput");
  warnOfFloat32(terminal, options, describeDevice(pair.detector as Model | GpuModel, options));
  const { top, threshold } = options;
  return {
    subjects: images,
    files: images,
    async run(index, { picture }) {
      const image = images[index];
      const pixels = await stage(EXIT.badInput, quote(image), async () => decodeImage(await readFile(image)));
      const notes: Note[] = [];
      // No flag changes what is assumed of a pair.
      const onNote = (note: Note): unknown => notes.push(note.code === "Threshold" ? withFlag(note) : note);
      const answer = await recognize(pair, pixels, { top, threshold, onNote });
      if (picture && answer) await savePicture(picture, pixels, answer);
      const preprocessing = `${pixels.width}x${pixels.height} through ${familyOf(pair.detector)}, then ${familyOf(pair.landmarks)}`;
      const inputs = [{ name: pair.detector.inputs[0].name, file: image, preprocessing }];
      return { inputs, answer, notes, picture, outputs: [] };
    },
  };
}
