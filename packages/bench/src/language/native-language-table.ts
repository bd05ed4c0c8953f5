import { basename } from "node:path";
import type * as Ort from "onnxruntime-web";
import { NODE } from "../machine.ts";
import { thenIdle } from "../native/idle.ts";
import { type Column, type Measured, measureEach, type Table } from "../report.ts";
import { labelOf } from "../runtimes/onnxruntime.ts";
import { timePair } from "../speed/timing.ts";
import { type ComparedFigure, compareReaders } from "./comparison.ts";
import { readerInKernlet, readerInPeer } from "./engines.ts";

const COLUMNS: readonly Column<ComparedFigure>[] = [
  { figure: "prompt", beside: "peerPrompt", title: "whole prompt ms" },
  { figure: "promptRatio", title: "prompt speed-up", isRatio: true },
  { figure: "token", beside: "peerToken", title: "single token ms" },
  { figure: "tokenRatio", title: "token speed-up", isRatio: true },
  { figure: "error", title: "error, ppm" },
];

async function measure(path: string, threads: number, ort: typeof Ort): Promise<Measured<ComparedFigure>> {
  const [read, loaded] = await readerInKernlet(path, threads, "native");
  using model = loaded;
  const [readInPeer, session] = await readerInPeer(ort, path, model, "cpu", threads);
  try {
    const figures = await compareReaders(read, readInPeer, model, (subject, other) =>
      timePair(thenIdle(subject), thenIdle(other)),
    );
    return { figures, peer: labelOf(ort), notes: [] };
  } finally {
    await session.release();
  }
}

/** Times text encoders and decoders as native code, beside onnxruntime-node on as many threads. */
export function nativeLanguageTable(paths: readonly string[], threads: number, ort: typeof Ort): Table<ComparedFigure> {
  const models = paths.map((path) => ({ name: basename(path, ".onnx"), path }));
  const rows = measureEach(models, ({ path }) => measure(path, threads, ort));
  return { host: `${NODE}, native code`, threads, columns: COLUMNS, rows };
}
