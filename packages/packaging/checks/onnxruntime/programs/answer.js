// Asks a model one question, on whichever engine the project has, and prints a summary of the answer.
import { readFileSync } from "node:fs";
import { summarize, summarizeSpeech } from "./summary.js";

const { task, name, dtype, args } = JSON.parse(process.argv[2]);

/** Notes the best token of each step of a generation, and its logit, which the text does not show. */
function watch(model) {
  const steps = { tokens: [], numbers: [] };
  const forward = model.forward.bind(model);
  model.forward = async (inputs) => {
    const outputs = await forward(inputs);
    const { data, dims } = outputs.logits.to("float32");
    const logits = data.subarray(-dims.at(-1));
    steps.numbers.push(logits.reduce((a, b) => Math.max(a, b)));
    steps.tokens.push(logits.indexOf(steps.numbers.at(-1)));
    return outputs;
  };
  return steps;
}

async function speak() {
  const { KokoroTTS } = await import("kokoro-js");
  return summarizeSpeech(await (await KokoroTTS.from_pretrained(name, { dtype })).generate(...args));
}

async function ask() {
  const { pipeline } = await import("@huggingface/transformers");
  const pipe = await pipeline(task, name, { dtype });
  const steps = pipe.model.can_generate ? watch(pipe.model) : {};
  if (task === "automatic-speech-recognition") args[0] = new Float32Array(readFileSync(args[0]).buffer);
  const result = await pipe(...args);
  await pipe.dispose();
  return { ...summarize(result), ...steps };
}

console.log(JSON.stringify(await (task === "text-to-speech" ? speak() : ask())));
