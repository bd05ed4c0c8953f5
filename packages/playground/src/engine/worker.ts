import { expose } from "comlink";
// A worker that starts from text has no address to import more from.
import { loadModel, type Model, paintSegments, readAnswer, type Tensor } from "kernlet/static";
import { makeInputs, pixelsOf } from "./inputs.ts";
import { timeOperators, timeRuns } from "./measure.ts";
import type { Engine } from "./reports.ts";
import { summarize } from "./summarize.ts";

let model: Model;
let lastInputs: readonly Tensor[] = [];
let load = 0;
let firstRun: number | undefined;

const engine: Engine = {
  async load(file, externalData) {
    const start = performance.now();
    model = await loadModel(file, { externalData });
    load = performance.now() - start;
    return { inputs: model.inputs, outputs: model.outputs, metadata: model.metadata, fileBytes: file.size };
  },

  run(photo, settings) {
    const pixels = photo && pixelsOf(photo);
    photo?.close();
    const { inputs, image } = makeInputs(model, pixels, settings);
    // Timing moves a recurrent model's state on.
    model.reset();
    const start = performance.now();
    const results = model.runSync(inputs);
    firstRun ??= performance.now() - start;
    lastInputs = inputs;

    const answer = image && readAnswer(model, results, { image });
    if (pixels && answer?.kind === "segments") pixels.data.set(paintSegments(pixels, answer).data);
    return {
      preparation: image?.preparation,
      madeUp: inputs.length - (image ? 1 : 0),
      answer,
      picture: image && pixels,
      outputs: answer ? [] : model.outputs.map(({ name }) => summarize(name, results[name])),
    };
  },

  measure() {
    const laterRuns = timeRuns(model, lastInputs);
    return { load, firstRun: firstRun ?? 0, laterRuns, operators: timeOperators(model, lastInputs) };
  },
};

expose(engine);
