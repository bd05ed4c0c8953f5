import { quote } from "@kernlet/tensor-types";
import { type KnownFailures, type Standing, standingOf } from "./known-failures.ts";
import { loadCases } from "./load-cases.ts";
import { type Loader, runCase } from "./run-case.ts";

/** What {@link checkCorpus} checks, and how it reports. */
export interface CheckOptions {
  readonly load: Loader;
  readonly knownFailures: KnownFailures;
  readonly print: (line: string) => void;
  readonly only?: RegExp;
  /** Names each case before it runs, which shows the one that hangs, and adds stack traces. */
  readonly verbose?: boolean;
}

interface Entry {
  readonly name: string;
  readonly standing: Standing;
  readonly details: readonly string[];
}

const HEADINGS: readonly (readonly [Standing, string])[] = [
  ["known", "Known failures"],
  ["fixed", "Passing now: remove them from known-failures.json"],
  ["error", "Failed with an error"],
  ["wrong", "Silently wrong"],
];
const MOST_DETAILS = 4;

/** A case's name for the terminal: escaped, but without quotation marks. */
function shown(name: string): string {
  return quote(name).slice(1, -1);
}

/** Such as `ADD 12/12, MUL 9/10, face-landmark 1/1`: operator cases by operator, models by name. */
function passesByGroup(entries: readonly Entry[]): string {
  const groups = new Map<string, { passed: number; total: number }>();
  for (const { name, standing } of entries) {
    const [group] = name.split("/");
    const { passed, total } = groups.get(group) ?? { passed: 0, total: 0 };
    groups.set(group, { passed: passed + Number(standing === "passed"), total: total + 1 });
  }
  const passing = [...groups].filter(([, { passed }]) => passed > 0);
  return passing.map(([group, { passed, total }]) => `${shown(group)} ${passed}/${total}`).join(", ");
}

function report(entries: readonly Entry[], { print, verbose }: CheckOptions): number {
  const having = (...standings: Standing[]): Entry[] => entries.filter(({ standing }) => standings.includes(standing));
  const passed = having("passed").length;
  if (passed > 0) print(`Passed (${passed})\n  ${passesByGroup(entries)}\n`);
  for (const [standing, heading] of HEADINGS) {
    const section = having(standing);
    if (section.length === 0) continue;
    print(`${heading} (${section.length})`);
    for (const { name, details } of section) {
      const listed = verbose ? details : details.slice(0, MOST_DETAILS);
      const more = listed.length < details.length ? [`and ${details.length - listed.length} more`] : [];
      print(`  ${shown(name)}: ${[...listed, ...more].join("\n    ")}`);
    }
    print("");
  }
  const failed = having("fixed", "error", "wrong").length;
  print(`${passed} passed, ${failed} failed`);
  return failed;
}

/**
 * Runs every case under `paths`, prints a report and returns how many failed.
 * @throws If a case cannot be read, or if there is nothing to check.
 */
export async function checkCorpus(paths: readonly string[], options: CheckOptions): Promise<number> {
  const { load, knownFailures, print, only, verbose } = options;
  const entries: Entry[] = [];
  for (const path of paths) {
    let found = 0;
    const wanted = (name: string): boolean => {
      found++;
      return only?.test(name) ?? true;
    };
    for (const testCase of loadCases(path, wanted)) {
      const { name } = testCase;
      if (verbose) print(shown(name));
      const outcome = await runCase(testCase, load);
      const reason = knownFailures.get(name);
      const standing = standingOf(outcome, reason !== undefined);
      if (verbose) {
        const trace = standing === "error" && outcome.error instanceof Error ? outcome.error.stack : undefined;
        print(`  ${[standing, trace ?? outcome.details[0]].filter(Boolean).join(": ")}`);
      }
      entries.push({ name, standing, details: reason === undefined ? outcome.details : [reason, ...outcome.details] });
    }
    if (found === 0) throw new Error(`${quote(path)} holds no .jsonl cases and no folder with a case.json`);
  }
  if (entries.length === 0) throw new Error(`no case's name matches ${only}`);
  return report(entries, options);
}
