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

const { count, seed } = new Command("pnpm fuzz")
  .description("Loads and runs damaged copies of the operator cases' models.")
  .option("--count <n>", "how many files to try", wholeNumber, 10_000)
  .option("--seed <n>", "the first file's seed; each further file takes the next", wholeNumber, 0)
  .parse()
  .opts<{ count: number; seed: number }>();
const cases = [...loadCases(fileURLToPath(new URL("../cases", import.meta.url)))];

// The sandbox starts this same script, with a channel to its parent.
if (process.send) serveTrials((own) => trial(cases, own));
else {
  const sandbox = new Sandbox(fileURLToPath(import.meta.url));
  const faults = await runCampaign({
    first: seed,
    count,
    run: (own) => sandbox.run(own),
    nameOf: (own) => caseOf(cases, own).name,
    print: console.log,
  }).finally(() => sandbox.stop());
  process.exitCode = faults > 0 ? 1 : 0;
}
