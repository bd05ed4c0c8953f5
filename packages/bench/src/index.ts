import { writeFile } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { drawChart } from "./chart.ts";
import { benchConvert } from "./convert.ts";
import { type ModelCase, readModelCases, SUITES } from "./corpus.ts";
import { gpuTable } from "./gpu/gpu-table.ts";
import { type Workload, workloadOfCase, workloadOfFile } from "./gpu/workloads.ts";
import { type OpenGpuHost, onBestAdapter } from "./hosts/gpu-host.ts";
import type { Host, HostOptions } from "./hosts/host.ts";
import { languageTable } from "./language/language-table.ts";
import { LENGTH_CASES, lengthsTable } from "./lengths/lengths-table.ts";
import { benchLookup } from "./lookup.ts";
import { LOOP_CASES, loopsTable } from "./loops/loops-table.ts";
import { memoryTable } from "./memory/memory-table.ts";
import { nativeTable } from "./native/native-table.ts";
import { type Row, report } from "./report.ts";
import { PEERS } from "./runtimes/session.ts";
import { scalingTable } from "./scaling/scaling-table.ts";
import { benchSearch } from "./search.ts";
import { speedTable } from "./speed/speed-table.ts";
import { startupTable } from "./startup/startup-table.ts";

const HOSTS = {
  node: async (options: HostOptions): Promise<Host> => (await import("./hosts/node.ts")).openNode(options),
  chromium: async (options: HostOptions): Promise<Host> => (await import("./hosts/chromium.ts")).openChromium(options),
};
const GPU_HOSTS: Readonly<Record<keyof typeof HOSTS, OpenGpuHost>> = {
  node: async (software) => (await import("./hosts/gpu-node.ts")).openNodeOnGpu(software),
  chromium: async (software) => (await import("./hosts/gpu-chromium.ts")).openChromiumOnGpu(software),
};
const DEFAULT_CORPORA = fileURLToPath(new URL("../../../../shared/corpus", import.meta.url));

interface Options extends HostOptions {
  readonly corpus?: string;
  readonly suite: keyof typeof SUITES | "all";
  readonly host: keyof typeof HOSTS;
  readonly device?: "webgpu";
  readonly startup: boolean;
  readonly scaling: boolean;
  readonly language: boolean;
  readonly lengths: boolean;
  readonly loops: boolean;
  readonly memory: boolean;
  readonly native?: string;
  readonly cc?: string;
  readonly chart?: string;
  readonly convert: boolean;
  readonly lookup: boolean;
  readonly search: boolean;
  readonly json: boolean;
}

function parseThreads(text: string): number {
  const most = availableParallelism();
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from 1 to this machine's ${most}.`);
}

/** pnpm runs scripts in the repository root; INIT_CWD is where the user typed the path. */
function typedPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}

/** The modes that bring their own models. */
async function benchOwnModels(options: Options): Promise<Row<string>[]> {
  if (options.memory) return report(memoryTable(), options.json);
  const corpus = typedPath(options.corpus ?? join(DEFAULT_CORPORA, "reported"));
  if (options.lengths) return report(lengthsTable(readModelCases(corpus, LENGTH_CASES)), options.json);
  const cases = readModelCases(corpus, LOOP_CASES);
  const host = await HOSTS[options.host](options);
  try {
    return await report(loopsTable(cases, host, options), options.json);
  } finally {
    await host.close();
  }
}

/** The cases with those names, or without any the suite's. */
function casesOf(names: readonly string[], { corpus, suite, format }: Options): ModelCase[] {
  const folder = typedPath(corpus ?? join(DEFAULT_CORPORA, format === "onnx" ? "onnx/models" : "models"));
  const suiteModels = suite === "all" ? [...SUITES.float, ...SUITES.quantized] : SUITES[suite];
  return readModelCases(folder, names.length > 0 ? names : suiteModels);
}

async function benchOnGpu(models: readonly string[], options: Options): Promise<Row<string>[]> {
  const workloadOf = (model: string): Workload =>
    options.language || model.endsWith(".onnx")
      ? workloadOfFile(typedPath(model), options.language)
      : workloadOfCase(casesOf([model], options)[0]);
  const workloads = models.length > 0 ? models.map(workloadOf) : casesOf([], options).map(workloadOfCase);
  const host = await onBestAdapter(GPU_HOSTS[options.host]);
  try {
    return await report(gpuTable(workloads, host), options.json);
  } finally {
    await host.close();
  }
}

async function benchModels(models: readonly string[], options: Options): Promise<Row<string>[]> {
  const { json, format = "tflite" } = options;
  if (options.language && models.length === 0) throw new Error("--language takes the paths of .onnx files");
  if (options.device) return benchOnGpu(models, options);
  if (options.language) {
    if (options.host !== "node") throw new Error("--language runs in Chromium only with --device webgpu");
    return report(languageTable(models.map(typedPath)), json);
  }
  if (options.lengths || options.loops || options.memory) {
    if (models.length > 0) throw new Error("--lengths, --loops and --memory take no models");
    return benchOwnModels(options);
  }
  const cases = casesOf(models, options);
  if (options.cc && !options.native) throw new Error("--cc needs --native");
  if (format === "onnx" && (options.scaling || options.native))
    throw new Error("--scaling and --native take .tflite models");
  if (options.startup) return report(await startupTable(cases, options), json);
  if (options.scaling) return report(scalingTable(cases), json);
  if (options.native) return report(nativeTable(cases, { ...options, native: options.native }), json);
  const host = await HOSTS[options.host](options);
  try {
    const rows = await report(speedTable(cases, host, options), json);
    const bars = rows.flatMap(({ model, figures: { ratio } }) => (ratio ? { label: model, ratio } : []));
    const setting = `${host.name}, ${options.threads} thread${options.threads > 1 ? "s" : ""}, ${cpus()[0]?.model}`;
    const chart = drawChart(`Speed as a multiple of ${PEERS[format]}'s`, setting, PEERS[format], bars);
    if (options.chart) await writeFile(typedPath(options.chart), chart);
    return rows;
  } finally {
    await host.close();
  }
}

const ONE_PROCESS = ["threads", "host", "startup", "selfCheck", "convert", "lookup", "search"];
const OTHER_MODES = [
  "suite",
  "threads",
  "startup",
  "scaling",
  "native",
  "cc",
  "chart",
  "selfCheck",
  "convert",
  "lookup",
  "search",
];

const program = new Command("pnpm bench")
  .description("Times Kernlet beside LiteRT.js or onnxruntime-web, and checks the outputs of both.")
  .argument("[model...]", "folder names in the corpus, in place of a suite")
  .option("--corpus <dir>", "a folder of model cases (default: ../shared/corpus/models from the repository root)")
  .addOption(
    new Option("--suite <name>", "the models to time; all is both .tflite suites")
      .choices([...Object.keys(SUITES), "all"])
      .default("all"),
  )
  .option("--threads <n>", "threads for both runtimes; above 1, also times Kernlet on one", parseThreads, 1)
  .addOption(new Option("--host <name>", "where to run").choices(Object.keys(HOSTS)).default("node"))
  .addOption(
    new Option(
      "--device <name>",
      "run both runtimes on a GPU, and count their calls; a model may then be an .onnx file",
    )
      .choices(["webgpu"])
      .conflicts([...OTHER_MODES.filter((mode) => mode !== "suite"), "lengths", "loops", "memory"]),
  )
  .addOption(
    new Option("--startup", "measure the first result in fresh Node processes").default(false).conflicts("host"),
  )
  .addOption(
    new Option("--scaling", "measure what ten times the batch or the pixels costs")
      .default(false)
      .conflicts(ONE_PROCESS),
  )
  .addOption(
    new Option("--lengths", "measure what a new length or batch costs, on the cases in ../shared/corpus/reported")
      .default(false)
      .conflicts([...OTHER_MODES, "host"]),
  )
  .addOption(
    new Option("--loops", "time the steps of recurrent models, on the cases in ../shared/corpus/reported")
      .default(false)
      .conflicts([...OTHER_MODES, "lengths"]),
  )
  .addOption(
    new Option("--memory", "measure the memory of large models, of many image sizes and of a frame")
      .default(false)
      .conflicts([...OTHER_MODES, "host", "corpus", "lengths", "loops"]),
  )
  .addOption(
    new Option("--language", "time text encoders and decoders, given as paths of .onnx files")
      .default(false)
      .conflicts([...OTHER_MODES, "corpus", "lengths", "loops", "memory"]),
  )
  .addOption(
    new Option("--native <python>", "time native TensorFlow Lite, in that Python, as the peer").conflicts([
      ...ONE_PROCESS,
      "scaling",
    ]),
  )
  .addOption(
    new Option("--chart <file>", "draw the speed-ups as SVG").conflicts([
      "startup",
      "scaling",
      "native",
      "convert",
      "lookup",
      "search",
      "selfCheck",
    ]),
  )
  .addOption(
    new Option("--convert", "time @kernlet/convert instead of models")
      .default(false)
      .conflicts(["corpus", "suite", "threads", "host", "startup", "selfCheck"]),
  )
  .addOption(
    new Option("--lookup", "time a prepared hashtable instead of models")
      .default(false)
      .conflicts(["corpus", "suite", "threads", "host", "startup", "selfCheck", "convert"]),
  )
  .addOption(
    new Option("--search", "time matmul on 50,000 embeddings instead of models")
      .default(false)
      .conflicts(["corpus", "suite", "threads", "host", "startup", "selfCheck", "convert", "lookup"]),
  )
  .option("--cc <compiler>", "with --native, time the output of kernlet compile --target c")
  .option("--self-check", "time the peer against itself, to see this machine's noise", false)
  .option("--json", "print the results as JSON", false)
  .action(async (models: string[], options: Options) => {
    const benchPackage =
      (options.convert && benchConvert) || (options.lookup && benchLookup) || (options.search && benchSearch);
    if (benchPackage && models.length > 0) throw new Error("--convert, --lookup and --search take no models");
    const passed = benchPackage
      ? benchPackage(options.json)
      : (await benchModels(models, { ...options, format: options.suite === "onnx" ? "onnx" : "tflite" })).every(
          ({ failure }) => !failure,
        );
    process.exitCode = passed ? 0 : 1;
  });

await program.parseAsync().catch((error: Error) => program.error(`error: ${error.message}`, { exitCode: 2 }));
