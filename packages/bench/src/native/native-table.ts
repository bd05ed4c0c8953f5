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
import { startTimedProcess } from "./timed-process.ts";

const SCRIPT = fileURLToPath(new URL("../native/tflite.py", import.meta.url));

type Figure = "kernletMs" | "nativeMs" | "ratio";

async function measure(testCase: ModelCase, python: string, folder: string): Promise<Omit<Row<Figure>, "model">> {
  const [first] = testCase.runs;
  const inputs = first.inputs.map(({ tensor }) => tensor);
  const files = inputs.map((_, i) => join(folder, `input${i}`));
  await Promise.all(inputs.map((input, i) => writeFile(files[i], bytesOf(input))));

  const session = await loadInKernlet(testCase.model, 1);
  const outputs = session.run(inputs).map((tensor, i) => ({ name: session.outputNames[i], tensor }));
  const [wrong] = compareOutputs(outputs, first.outputs);
  if (wrong) throw new Error(`Kernlet is wrong: ${wrong}`);
  const native = startTimedProcess(python, [SCRIPT, join(testCase.folder, "model.tflite"), ...files]);
  try {
    const { subjectMs, otherMs, ratio } = await timePair(
      slicerOf(() => session.run(inputs)),
      native.slice,
    );
    return { figures: { kernletMs: subjectMs, nativeMs: otherMs, ratio }, notes: [] };
  } finally {
    native.close();
  }
}

/** Kernlet beside native TensorFlow Lite, which runs in `python`. */
export function nativeTable(cases: readonly ModelCase[], python: string): Table<Figure> {
  const columns: Column<Figure>[] = [
    { figure: "kernletMs", title: "Kernlet ms" },
    { figure: "nativeMs", title: "native ms" },
    { figure: "ratio", title: "speed-up", isRatio: true },
  ];
  const rows = measureEach(cases, async (testCase) => {
    const folder = await mkdtemp(join(tmpdir(), "kernlet-native-"));
    return measure(testCase, python, folder).finally(() => rm(folder, { recursive: true }));
  });
  return { host: `Node ${process.versions.node} beside native TensorFlow Lite`, threads: 1, columns, rows };
}
