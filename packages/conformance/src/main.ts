import { resolve } from "node:path";
import { Command } from "commander";
import { type DeviceName, loadModel } from "kernlet";
import { checkCorpus } from "./check-corpus.ts";
import { installDawn } from "./dawn.ts";
import { readKnownFailures } from "./known-failures.ts";

const command = new Command("pnpm conformance")
  .description("Checks Kernlet against results recorded from TensorFlow Lite and ONNX Runtime.")
  .argument("<folder...>", "holds .jsonl operator cases or model case folders, at any depth")
  .option("--only <regex>", "run only the cases whose name matches")
  .option("--device <name>", "where to run the models: wasm, webgpu or native", "wasm")
  .option("--software", "with webgpu, run on SwiftShader")
  .option("--verbose", "name each case as it runs, and show stack traces")
  .parse();
const { only, verbose, device, software } = command.opts<{
  only?: string;
  verbose?: boolean;
  device: DeviceName;
  software?: boolean;
}>();

try {
  if (device === "webgpu") await installDawn({ software });
  // pnpm runs scripts in the repository root; INIT_CWD is where the user typed the paths.
  const folders = command.args.map((folder) => resolve(process.env.INIT_CWD ?? ".", folder));
  const failed = await checkCorpus(folders, {
    load: (bytes) => loadModel(bytes, { device }),
    knownFailures: readKnownFailures(),
    print: console.log,
    only: only === undefined ? undefined : new RegExp(only),
    verbose,
  });
  process.exitCode = failed > 0 ? 1 : 0;
} catch (error) {
  command.error(`error: ${(error as Error).message}`, { exitCode: 2 });
}
