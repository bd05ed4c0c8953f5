import { expose, transfer } from "comlink";
import { FAMILY_NAMES } from "kernlet/static";
import { type Examination, examine } from "./examine.ts";
import { findPhotoInput, madeUpInputs, type PhotoInput } from "./inputs.ts";
import { type Trial, timeOperators, timeRuns } from "./measure.ts";
import { type Opened, open } from "./open.ts";
import { present } from "./present.ts";
import type { Engine } from "./reports.ts";

let opened: Opened;
let photoInput: PhotoInput | undefined;
let last: Examination | undefined;
let load = 0;
let firstAnswer: number | undefined;

/** A camera's frames change their size when a phone is turned. */
function hasLastSize({ width, height }: ImageBitmap): boolean {
  return last?.preparation?.image.width === width && last.preparation.image.height === height;
}

const engine: Engine = {
  async load(request) {
    const start = performance.now();
    opened = await open(request);
    load = performance.now() - start;
    const { parts, unused, landmarker, deviceProblem } = opened;
    const [{ model: first }] = parts;
    photoInput = findPhotoInput(first);
    return {
      parts: parts.map(({ name, model: { inputs, outputs, metadata } }) => ({ name, inputs, outputs, metadata })),
      unused,
      fileBytes: request.file.size,
      device: first.device === "webgpu" ? "webgpu" : "wasm",
      deviceProblem,
      channels: photoInput?.channels,
      isLandmarker: landmarker !== undefined,
      families: FAMILY_NAMES,
    };
  },

  async run(image, settings, isNextFrame) {
    try {
      const earlier = isNextFrame && image && hasLastSize(image) ? last : undefined;
      // A recurrent model's state belongs to one video.
      if (!earlier) for (const { model } of opened.parts) await model.reset();
      const start = performance.now();
      last = await examine(opened, image && photoInput && { ...photoInput, image }, settings, earlier);
      firstAnswer ??= performance.now() - start;
      const report = present(last, image);
      return transfer(report, report.illustration ? [report.illustration.photo.data.buffer] : []);
    } finally {
      image?.close();
    }
  },

  async measure() {
    const trials = opened.parts.map(
      ({ model }, i): Trial => [model, i === 0 && last ? last.inputs : madeUpInputs(model)],
    );
    return {
      load,
      firstAnswer: firstAnswer ?? 0,
      laterRuns: await timeRuns(trials),
      operators: await timeOperators(trials),
    };
  },
};

expose(engine);
