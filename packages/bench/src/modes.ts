// Picks the table that the options ask for, and its models and host.
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type ModelCase, readModelCases, SUITES } from "./corpus.ts";
import { gpuTable } from "./gpu/gpu-table.ts";
import { type OpenGpuHost, onBestAdapter } from "./hosts/gpu-host.ts";
import type { Host, HostOptions } from "./hosts/host.ts";
import { type NativeHostOptions, openBesideNative } from "./hosts/native.ts";
import { languageTable } from "./language/language-table.ts";
import { nativeLanguageTable } from "./language/native-language-table.ts";
import { LENGTH_CASES, lengthsTable } from "./lengths/lengths-table.ts";
import { LOOP_CASES, loopsTable } from "./loops/loops-table.ts";
import { memoryTable } from "./memory/memory-table.ts";
import { requireOnnxRuntimeNode } from "./native/onnxruntime-node.ts";
import { type Row, report, type Table } from "./report.ts";
import { scalingTable } from "./scaling/scaling-table.ts";
import { speedTable } from "./speed/speed-table.ts";
import { nativeStartupTable } from "./startup/native-startup-table.ts";
import { startupTable } from "./startup/startup-table.ts";
import { videoTable } from "./video/video-table.ts";
import { type StoredWorkload, workloadOfCase, workloadOfFile } from "./workloads.ts";

type HostName = "node" | "chromium";

export const HOSTS: Readonly<Record<HostName, (options: HostOptions) => Promise<Host>>> = {
  node: async (options) => (await import("./hosts/node.ts")).openNode(options),
  chromium: async (options) => (await import("./hosts/chromium.ts")).openChromium(options),
};
const GPU_HOSTS: Readonly<Record<HostName, OpenGpuHost>> = {
  node: async (software) => (await import("./hosts/gpu-node.ts")).openNodeOnGpu(software),
  chromium: async (software) => (await import("./hosts/gpu-chromium.ts")).openChromiumOnGpu(software),
};
const DEFAULT_CORPORA = fileURLToPath(new URL("../../../../shared/corpus", import.meta.url));

export interface Options extends NativeHostOptions {
  readonly corpus?: string;
  readonly suite: keyof typeof SUITES | "all";
  readonly host: HostName;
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

/** pnpm runs scripts in the repository root; INIT_CWD is where the user typed the path. */
export function typedPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}

async function reportAndClose(
  host: Pick<Host, "close">,
  table: () => Table<string>,
  { json }: Options,
): Promise<Row<string>[]> {
  try {
    return await report(table(), json);
  } finally {
    await host.close();
  }
}

/** The modes that bring their own models. */
async function benchOwnModels(options: Options): Promise<Row<string>[]> {
  if (options.memory) return report(memoryTable(), options.json);
  if (options.video) {
    // MediaPipe takes frames through WebGL, which without a GPU needs this flag.
    const browser = await (await import("./hosts/browser.ts")).launchChromium(["--enable-unsafe-swiftshader"]);
    return reportAndClose(browser, () => videoTable(typedPath(options.corpus ?? DEFAULT_CORPORA), browser), options);
  }
  const corpus = typedPath(options.corpus ?? join(DEFAULT_CORPORA, "reported"));
  if (options.lengths) return report(lengthsTable(readModelCases(corpus, LENGTH_CASES)), options.json);
  const cases = readModelCases(corpus, LOOP_CASES);
  const host = await HOSTS[options.host](options);
  return reportAndClose(host, () => loopsTable(cases, host, options), options);
}

export function corpusOf({ corpus }: Options, format: Options["format"]): string {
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
  return reportAndClose(host, () => gpuTable(workloads, host), options);
}

function benchSpeed(workloads: readonly StoredWorkload[], host: Host, options: Options): Promise<Row<string>[]> {
  return reportAndClose(host, () => speedTable(workloads, host, options), options);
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

export async function benchModels(models: readonly string[], options: Options): Promise<Row<string>[]> {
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
