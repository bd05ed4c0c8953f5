import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError } from "commander";
import { runCampaign } from "./fuzz/campaign.ts";
import { Sandbox, serveTrials } from "./fuzz/sandbox.ts";
import { caseOf, trial } from "./fuzz/trial.ts";
import { loadCases } from "./load-cases.ts";

function wholeNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number of up to 9 digits.");
}

const command = new Command("pnpm fuzz")
  .description("Loads and runs damaged copies of the operator cases' models.")
  .option("--count <n>", "how many files to try", wholeNumber, 10_000)
  .option("--seed <n>", "the first file's seed; each further file takes the next", wholeNumber, 0)
  .option("--onnx", "damage the ONNX cases instead of the .tflite ones")
  .argument("[paths...]", "further cases to damage")
  .parse();
const { count, seed, onnx } = command.opts<{ count: number; seed: number; onnx?: boolean }>();
const own = fileURLToPath(new URL(onnx ? "../onnx-cases" : "../cases", import.meta.url));
const paths = [own, ...command.args.map((path) => resolve(process.env.INIT_CWD ?? "", path))];
const cases = paths.flatMap((path) => [...loadCases(path)]);

// The sandbox starts this same script with the same arguments, with a channel to its parent.
if (process.send) serveTrials((each) => trial(cases, each));
else {
  const sandbox = new Sandbox(fileURLToPath(import.meta.url));
  const faults = await runCampaign({
    first: seed,
    count,
    run: (each) => sandbox.run(each),
    nameOf: (each) => caseOf(cases, each).name,
    print: console.log,
  }).finally(() => sandbox.stop());
  process.exitCode = faults > 0 ? 1 : 0;
}
