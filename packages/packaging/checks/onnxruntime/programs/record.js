// Writes speech for a model to listen to, as float32 samples at 16 kHz.
import { writeFileSync } from "node:fs";
import { KokoroTTS } from "kokoro-js";

const [name, text, path] = process.argv.slice(2);
const { audio, sampling_rate } = await (await KokoroTTS.from_pretrained(name)).generate(text);
const step = sampling_rate / 16_000;
const sampleAt = (_, i) => (audio[Math.floor(i * step)] + audio[Math.ceil(i * step)]) / 2;
writeFileSync(path, Float32Array.from({ length: Math.floor(audio.length / step) - 1 }, sampleAt));
