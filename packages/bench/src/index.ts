import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { benchConvert } from "./convert.ts";
import { formatOf, SUITES } from "./corpus.ts";
import { benchLookup } from "./lookup.ts";
import { benchModels, corpusOf, HOSTS, type Options, typedPath } from "./modes.ts";
import { benchSearch } from "./search.ts";

const ONE_PROCESS = ["threads", "host", "startup", "selfCheck", "convert", "lookup", "search"];
const WASM_ONLY = ["scaling", "lengths", "loops", "memory", "video", "convert", "lookup", "search"];
const OTHER_MODES = ["suite", "threads", "startup", "scaling", "python", "selfCheck", "convert", "lookup", "search"];

function parseThreads(text: string): number {
  const most = availableParallelism();
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from 1 to this machine's ${most}.`);
}

/** A bare name is left to `PATH`. */
function typedCommand(command: string): string {
  return basename(command) === command ? command : typedPath(command);
}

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
