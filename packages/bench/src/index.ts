import { availableParallelism } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { benchConvert } from "./convert.ts";
import { formatOf, type ModelCase, readModelCases, SUITES } from "./corpus.ts";
import { gpuTable } from "./gpu/gpu-table.ts";
import { type OpenGpuHost, onBestAdapter } from "./hosts/gpu-host.ts";
import type { Host, HostOptions } from "./hosts/host.ts";
import { type NativeHostOptions, openBesideNative } from "./hosts/native.ts";
import { languageTable } from "./language/language-table.ts";
import { nativeLanguageTable } from "./language/native-language-table.ts";
import { LENGTH_CASES, lengthsTable } from "./lengths/lengths-table.ts";
import { benchLookup } from "./lookup.ts";
import { LOOP_CASES, loopsTable } from "./loops/loops-table.ts";
import { memoryTable } from "./memory/memory-table.ts";
import { requireOnnxRuntimeNode } from "./native/onnxruntime-node.ts";
import { type Row, report } from "./report.ts";
import { scalingTable } from "./scaling/scaling-table.ts";
import { benchSearch } from "./search.ts";
import { speedTable } from "./speed/speed-table.ts";
import { nativeStartupTable } from "./startup/native-startup-table.ts";
import { startupTable } from "./startup/startup-table.ts";
import { videoTable } from "./video/video-table.ts";
import { type StoredWorkload, workloadOfCase, workloadOfFile } from "./workloads.ts";

const HOSTS = {
  node: async (options: HostOptions): Promise<Host> => (await import("./hosts/node.ts")).openNode(options),
  chromium: async (options: HostOptions): Promise<Host> => (await import("./hosts/chromium.ts")).openChromium(options),
};
const GPU_HOSTS: Readonly<Record<keyof typeof HOSTS, OpenGpuHost>> = {
  node: async (software) => (await import("./hosts/gpu-node.ts")).openNodeOnGpu(software),
  chromium: async (software) => (await import("./hosts/gpu-chromium.ts")).openChromiumOnGpu(software),
};
const DEFAULT_CORPORA = fileURLToPath(new URL("../../../../shared/corpus", import.meta.url));

interface Options extends NativeHostOptions {
  readonly corpus?: string;
  readonly suite: keyof typeof SUITES | "all";
  readonly host: keyof typeof HOSTS;
  readonly device?: "webgpu" | "native";
  readonly startup: boolean;
  readonly scaling: boolean;
  readonly language: boolean;
  readonly lengths: boolean;
  readonly loops: boolean;
  readonly memory: boolean;
  readonly video: boolean;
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

/** A bare name is left to `PATH`. */
function typedCommand(command: string): string {
  return basename(command) === command ? command : typedPath(command);
}

/** The modes that bring their own models. */
async function benchOwnModels(options: Options): Promise<Row<string>[]> {
  if (options.memory) return report(memoryTable(), options.json);
  if (options.video) {
    // MediaPipe takes frames through WebGL, which without a GPU needs this flag.
    const browser = await (await import("./hosts/browser.ts")).launchChromium(["--enable-unsafe-swiftshader"]);
    return report(videoTable(typedPath(options.corpus ?? DEFAULT_CORPORA), browser), options.json).finally(
      browser.close,
    );
  }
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

function corpusOf({ corpus }: Options, format: Options["format"]): string {
  return typedPath(corpus ?? join(DEFAULT_CORPORA, format === "onnx" ? "onnx/models" : "models"));
}

/** The cases with those names, or without any the suite's. */
function casesOf(names: readonly string[], options: Options): ModelCase[] {
  const { suite, format } = options;
  const suiteModels = suite === "all" ? [...SUITES.float, ...SUITES.quantized] : SUITES[suite];
  return readModelCases(corpusOf(options, format), names.length > 0 ? names : suiteModels);
}

/** The named cases and files, or without any the suite's cases. */
function workloadsOf(models: readonly string[], options: Options): StoredWorkload[] {
  const workloadOf = (model: string): StoredWorkload =>
    options.language || model.endsWith(".onnx")
      ? workloadOfFile(typedPath(model), options.language)
      : workloadOfCase(casesOf([model], options)[0]);
  return models.length > 0 ? models.map(workloadOf) : casesOf([], options).map(workloadOfCase);
}

async function benchOnGpu(models: readonly string[], options: Options): Promise<Row<string>[]> {
  if (options.threads > 1 || options.startup || options.selfCheck || options.python)
    throw new Error("--device webgpu takes none of --threads, --startup, --self-check and --python");
  const workloads = workloadsOf(models, options);
  const host = await onBestAdapter(GPU_HOSTS[options.host]);
  try {
    return await report(gpuTable(workloads, host), options.json);
  } finally {
    await host.close();
  }
}

async function benchSpeed(workloads: readonly StoredWorkload[], host: Host, options: Options): Promise<Row<string>[]> {
  try {
    return await report(speedTable(workloads, host, options), options.json);
  } finally {
    await host.close();
  }
}

async function benchBesideNative(models: readonly string[], options: Options): Promise<Row<string>[]> {
  const { device, format, json, peer, threads } = options;
  if (options.host !== "node") throw new Error("--device native and --python run in Node only");
  if (!device && (format === "onnx" || options.language || options.startup))
    throw new Error("--python times warm runs of .tflite models");
  if (options.language)
    return report(nativeLanguageTable(models.map(typedPath), threads, requireOnnxRuntimeNode(peer)), json);
  const workloads = workloadsOf(models, options);
  if (!options.startup) return benchSpeed(workloads, openBesideNative(options), options);
  if (format !== "onnx" || options.selfCheck)
    throw new Error("--device native --startup takes ONNX models, and no --self-check");
  return report(nativeStartupTable(workloads, threads, peer), json);
}

async function benchModels(models: readonly string[], options: Options): Promise<Row<string>[]> {
  const { device, json } = options;
  if (options.language && models.length === 0) throw new Error("--language takes the paths of .onnx files");
  if (options.peer && device !== "native") throw new Error("--peer needs --device native");
  if (device === "webgpu") return benchOnGpu(models, options);
  if (device === "native" || options.python) return benchBesideNative(models, options);
  if (options.language) {
    if (options.host !== "node") throw new Error("--language runs in Chromium only with --device webgpu");
    if (options.threads > 1) throw new Error("--language takes --threads only with --device native");
    return report(languageTable(models.map(typedPath)), json);
  }
  if (options.lengths || options.loops || options.memory || options.video) {
    if (models.length > 0) throw new Error("--lengths, --loops, --memory and --video take no models");
    return benchOwnModels(options);
  }
  if (options.scaling) {
    if (options.format === "onnx") throw new Error("--scaling takes .tflite models");
    return report(scalingTable(casesOf(models, options)), json);
  }
  const workloads = workloadsOf(models, options);
  if (options.startup) return report(await startupTable(workloads, options), json);
  return benchSpeed(workloads, await HOSTS[options.host](options), options);
}

const ONE_PROCESS = ["threads", "host", "startup", "selfCheck", "convert", "lookup", "search"];
const WASM_ONLY = ["scaling", "lengths", "loops", "memory", "video", "convert", "lookup", "search"];
const OTHER_MODES = ["suite", "threads", "startup", "scaling", "python", "selfCheck", "convert", "lookup", "search"];

const program = new Command("pnpm bench")
  .description("Times Kernlet beside LiteRT or ONNX Runtime, and checks the outputs of both.")
  .argument("[model...]", "folder names in the corpus or paths of .onnx files, in place of a suite")
  .option("--corpus <dir>", "a folder of model cases (default: ../shared/corpus/models from the repository root)")
  .addOption(
    new Option("--suite <name>", "the models to time; all is both .tflite suites")
      .choices([...Object.keys(SUITES), "all"])
      .default("all"),
  )
  .option("--threads <n>", "threads for both runtimes; above 1, also times Kernlet on one", parseThreads, 1)
  .addOption(new Option("--host <name>", "where to run").choices(Object.keys(HOSTS)).default("node"))
  .addOption(
    new Option("--device <name>", "run both runtimes on a GPU and count their calls, or run both as native code")
      .choices(["webgpu", "native"])
      .conflicts(WASM_ONLY),
  )
  .addOption(
    new Option("--peer <folder>", "with --device native, where onnxruntime-node is installed")
      .argParser(typedPath)
      .conflicts(WASM_ONLY),
  )
  .addOption(
    new Option("--python <python>", "time native LiteRT, from that Python's ai-edge-litert, as the peer")
      .argParser(typedCommand)
      .conflicts(WASM_ONLY),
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
    new Option("--video", "time a video's frames in Chromium beside MediaPipe's tasks")
      .default(false)
      .conflicts([...OTHER_MODES, "host", "lengths", "loops", "memory", "language"]),
  )
  .addOption(
    new Option("--language", "time text encoders and decoders, given as paths of .onnx files")
      .default(false)
      .conflicts([...OTHER_MODES.filter((mode) => mode !== "threads"), "corpus", "lengths", "loops", "memory"]),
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
  .option("--self-check", "time the peer against itself, to see this machine's noise", false)
  .option("--json", "print the results as JSON", false)
  .action(async (models: string[], options: Options) => {
    const benchPackage =
      (options.convert && benchConvert) || (options.lookup && benchLookup) || (options.search && benchSearch);
    if (benchPackage && models.length > 0) throw new Error("--convert, --lookup and --search take no models");
    const format = options.suite === "onnx" ? "onnx" : formatOf(models, corpusOf(options, "onnx"));
    const passed = benchPackage
      ? benchPackage(options.json)
      : (await benchModels(models, { ...options, format })).every(({ failure }) => !failure);
    process.exitCode = passed ? 0 : 1;
  });

await program.parseAsync().catch((error: Error) => program.error(`error: ${error.message}`, { exitCode: 2 }));
