import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { benchConvert } from "./convert.ts";
import { readModelCases, SUITES } from "./corpus.ts";
import type { Host, HostOptions } from "./hosts/host.ts";
import { benchLookup } from "./lookup.ts";
import { report } from "./report.ts";
import { speedTable } from "./speed/speed-table.ts";
import { startupTable } from "./startup/startup-table.ts";

const HOSTS = {
  node: async (options: HostOptions): Promise<Host> => (await import("./hosts/node.ts")).openNode(options),
  chromium: async (options: HostOptions): Promise<Host> => (await import("./hosts/chromium.ts")).openChromium(options),
};
const DEFAULT_CORPUS = fileURLToPath(new URL("../../../../shared/corpus/models", import.meta.url));

interface Options extends HostOptions {
  readonly corpus?: string;
  readonly suite: keyof typeof SUITES | "all";
  readonly host: keyof typeof HOSTS;
  readonly startup: boolean;
  readonly convert: boolean;
  readonly lookup: boolean;
  readonly json: boolean;
}

function parseThreads(text: string): number {
  const most = availableParallelism();
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from 1 to this machine's ${most}.`);
}

async function benchModels(models: readonly string[], options: Options): Promise<boolean> {
  const { suite, json } = options;
  // pnpm runs scripts in the repository root; INIT_CWD is where the user typed the path.
  const corpus = resolve(process.env.INIT_CWD ?? ".", options.corpus ?? DEFAULT_CORPUS);
  const suiteModels = suite === "all" ? Object.values(SUITES).flat() : SUITES[suite];
  const cases = readModelCases(corpus, models.length > 0 ? models : suiteModels);
  if (options.startup) return report(await startupTable(cases, options), json);
  const host = await HOSTS[options.host](options);
  try {
    return await report(speedTable(cases, host, options), json);
  } finally {
    await host.close();
  }
}

const program = new Command("pnpm bench")
  .description("Times Kernlet beside LiteRT.js, and checks the outputs of both.")
  .argument("[model...]", "folder names in the corpus, in place of a suite")
  .option("--corpus <dir>", "a folder of model cases (default: ../shared/corpus/models from the repository root)")
  .addOption(new Option("--suite <name>", "the models to time").choices([...Object.keys(SUITES), "all"]).default("all"))
  .option("--threads <n>", "threads for both runtimes; above 1, also times Kernlet on one", parseThreads, 1)
  .addOption(new Option("--host <name>", "where to run").choices(Object.keys(HOSTS)).default("node"))
  .addOption(
    new Option("--startup", "measure the first result in fresh Node processes").default(false).conflicts("host"),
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
  .option("--self-check", "time LiteRT.js against itself, to see this machine's noise", false)
  .option("--json", "print the results as JSON", false)
  .action(async (models: string[], options: Options) => {
    const benchPackage = options.convert ? benchConvert : options.lookup ? benchLookup : undefined;
    if (benchPackage && models.length > 0) throw new Error("--convert and --lookup take no models");
    const passed = benchPackage ? benchPackage(options.json) : await benchModels(models, options);
    process.exitCode = passed ? 0 : 1;
  });

await program.parseAsync().catch((error: Error) => program.error(`error: ${error.message}`, { exitCode: 2 }));
