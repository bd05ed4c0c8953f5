// A fresh process loads the model at a path, reads a prompt and some tokens, and prints what that took.
import { hasCaches, readerInKernlet } from "./language/engines.ts";
import { peakBytes } from "./peak-memory.ts";

const [path, prompt, tokens] = process.argv.slice(2);
const start = performance.now();
const [read, model] = await readerInKernlet(path, 1);
const load = performance.now() - start;
let reading = await read(Number(prompt));
const first = performance.now() - start;
for (let i = 0; hasCaches(model) && i < Number(tokens); i++) {
  const past = reading;
  reading = await past.next(1);
  past.dispose();
}
console.log(JSON.stringify({ load, first, peakBytes: peakBytes() }));
