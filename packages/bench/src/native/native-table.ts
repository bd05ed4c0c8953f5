import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compareOutputs } from "@kernlet/conformance";
import { bytesOf } from "@kernlet/tensor-types";
import type { ModelCase } from "../corpus.ts";
import { type Column, measureEach, type Row, type Table } from "../report.ts";
import { loadInKernlet } from "../runtimes/kernlet.ts";
import { slicerOf, timePair } from "../speed/timing.ts";
import { startInC } from "./c-program.ts";
import { type Subject, startTimedProcess } from "./timed-process.ts";

const SCRIPT = fileURLToPath(new URL("../native/tflite.py", import.meta.url));

type Figure = "kernletMs" | "nativeMs" | "ratio";

/** What to time beside native TensorFlow Lite. */
export interface NativeOptions {
  /** A Python that has the `tensorflow` package. */
  readonly native: string;
  /** A C compiler. With one, Kernlet's C output is timed instead of its WebAssembly. */
  readonly cc?: string;
}

async function startInWasm({ model, runs: [{ inputs }] }: ModelCase): Promise<Subject> {
  const session = await loadInKernlet(model, 1);
  const run = (): ReturnType<typeof session.run> => session.run(inputs.map(({ tensor }) => tensor));
  return { outputs: await run(), slice: slicerOf(run), close: () => session.dispose() };
}

async function measure(
  testCase: ModelCase,
  options: NativeOptions,
  folder: string,
): Promise<Omit<Row<Figure>, "model">> {
  const [first] = testCase.runs;
  const inputs = first.inputs.map(({ tensor }) => tensor);
  const files = inputs.map((_, i) => join(folder, `input${i}`));
  await Promise.all(inputs.map((input, i) => writeFile(files[i], bytesOf(input))));

  const subject = await (options.cc ? startInC(testCase, options.cc, folder, files) : startInWasm(testCase));
  const native = startTimedProcess(options.native, [SCRIPT, join(testCase.folder, "model.tflite"), ...files]);
  try {
    const outputs = subject.outputs.map((tensor, i) => ({ name: first.outputs[i].name, tensor }));
    const [wrong] = compareOutputs(outputs, first.outputs);
    if (wrong) throw new Error(`Kernlet is wrong: ${wrong}`);
    const { subjectMs, otherMs, ratio } = await timePair(subject.slice, native.slice);
    return { figures: { kernletMs: subjectMs, nativeMs: otherMs, ratio }, notes: [] };
  } finally {
    subject.close();
    native.close();
  }
}

/** Kernlet beside native TensorFlow Lite. */
export function nativeTable(cases: readonly ModelCase[], options: NativeOptions): Table<Figure> {
  const columns: Column<Figure>[] = [
    { figure: "kernletMs", title: "Kernlet ms" },
    { figure: "nativeMs", title: "native ms" },
    { figure: "ratio", title: "speed-up", isRatio: true },
  ];
  const rows = measureEach(cases, async (testCase) => {
    const folder = await mkdtemp(join(tmpdir(), "kernlet-native-"));
    return measure(testCase, options, folder).finally(() => rm(folder, { recursive: true }));
  });
  const subject = options.cc ? `C from ${options.cc} -O2 -march=native` : `Node ${process.versions.node}`;
  return { host: `${subject} beside native TensorFlow Lite`, threads: 1, columns, rows };
}
