import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { NODE } from "../machine.ts";
import { type Column, type Measured, measureEach, type Row, type Table } from "../report.ts";
import { labelOf } from "../runtimes/onnxruntime.ts";
import { timePair } from "../speed/timing.ts";
import { median } from "../statistics.ts";
import { compareReaders, promptIn, promptLength, tokenAfter } from "./comparison.ts";
import { hasCaches, readerInKernlet, readerInPeer } from "./engines.ts";

/** What a fresh process reads: a short question, and the start of its answer. */
const [QUESTION, ANSWER] = [16, 32];
const [EARLY, LATE] = [10, 1000];

const COLUMNS = [
  { figure: "prompt", title: "prompt ms" },
  { figure: "promptRatio", title: "speed-up", isRatio: true },
  { figure: "token", title: "token ms" },
  { figure: "tokenRatio", title: "speed-up", isRatio: true },
  { figure: "late", title: `token ${LATE}/${EARLY}` },
  { figure: "promptThreads", title: "2 threads: prompt", isRatio: true },
  { figure: "tokenThreads", title: "token", isRatio: true },
  { figure: "load", title: "load ms" },
  { figure: "first", title: "first result ms" },
  { figure: "peak", title: "peak / file" },
  { figure: "error", title: "error, ppm" },
] as const satisfies Column<string>[];

type Figure = (typeof COLUMNS)[number]["figure"];
type Figures = Row<Figure>["figures"];

function inFreshProcesses(path: string): Figures {
  const script = fileURLToPath(import.meta.resolve("@kernlet/bench/language-trial"));
  const trials = Array.from(
    { length: 5 },
    (): Record<string, number> =>
      JSON.parse(execFileSync(process.execPath, [script, path, `${QUESTION}`, `${ANSWER}`], { encoding: "utf8" })),
  );
  const [load, first, peakBytes] = ["load", "first", "peakBytes"].map((name) => median(trials.map((own) => own[name])));
  return { load, first, peak: peakBytes / statSync(path).size };
}

async function measure(path: string): Promise<Measured<Figure>> {
  const ort = await import("onnxruntime-web");
  const figures = inFreshProcesses(path);
  const [read, model] = await readerInKernlet(path, 1);
  const [readInPeer, session] = await readerInPeer(ort, path, model);
  const [readOnTwo, threaded] = await readerInKernlet(path, Math.min(2, availableParallelism()));
  try {
    const count = promptLength(model);
    Object.assign(figures, await compareReaders(read, readInPeer, model));
    figures.promptThreads = (await timePair(promptIn(readOnTwo, count), promptIn(read, count))).ratio;
    if (hasCaches(model)) {
      figures.late = (await timePair(tokenAfter(await read(EARLY - 1)), tokenAfter(await read(LATE - 1)))).ratio;
      figures.tokenThreads = (await timePair(tokenAfter(await readOnTwo(count)), tokenAfter(await read(count)))).ratio;
    }
    return { figures, peer: labelOf(ort), notes: [] };
  } finally {
    model.dispose();
    threaded.dispose();
    await session.release();
  }
}

/** Times text encoders and decoders, in the form that transformers.js takes, beside onnxruntime-web. */
export function languageTable(paths: readonly string[]): Table<Figure> {
  const models = paths.map((path) => ({ name: basename(path, ".onnx"), path }));
  const rows = measureEach(models, ({ path }) => measure(path));
  return { host: NODE, threads: 1, columns: COLUMNS, rows };
}
