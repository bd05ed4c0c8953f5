// Prints where vad-web hears speech in espeak-ng's file, and each of its models' scores for every frame.
import { readFile } from "node:fs/promises";
import { NonRealTimeVAD } from "@ricky0123/vad-web";
import { Silero } from "@ricky0123/vad-web/dist/models/index.js";
import * as ort from "onnxruntime-web";

const [RATE, HEADER_BYTES, FRAME] = [22_050, 44, 512];
const samples = Float32Array.from(
  new Int16Array((await readFile(process.argv[2])).buffer, HEADER_BYTES),
  (level) => level / 2 ** 15,
);
const fetcherOf = (version) => async () =>
  (await readFile(`node_modules/@ricky0123/vad-web/dist/silero_vad_${version}.onnx`)).buffer;

const [words, numbers] = [[], []];
const vad = await NonRealTimeVAD.new({ modelFetcher: fetcherOf("legacy") });
for await (const { start, end } of vad.run(samples, RATE)) words.push(`${start} to ${end} ms`);
for (const version of ["v5", "v6"]) {
  const model = await Silero.new(ort, fetcherOf(version));
  for (let at = 0; at + FRAME <= samples.length; at += FRAME) {
    numbers.push((await model.process(samples.slice(at, at + FRAME))).isSpeech);
  }
  await model.release();
}
console.log(JSON.stringify({ words, numbers }));
