import { readFileSync } from "node:fs";
import type { Outcome } from "./run-case.ts";

/** A verdict in the light of the known failures: `known` is listed and fails, `fixed` is listed yet passes. */
export type Standing = Outcome["verdict"] | "known" | "fixed";

/** The cases that are allowed to fail, each with its reason. */
export function readKnownFailures(): ReadonlyMap<string, string> {
  const text = readFileSync(new URL("../known-failures.json", import.meta.url), "utf8");
  return new Map(Object.entries<string>(JSON.parse(text)));
}

/** Where an outcome stands, given whether its case is listed as a known failure. */
export function standingOf({ verdict }: Outcome, isListed: boolean): Standing {
  if (!isListed) return verdict;
  return verdict === "passed" ? "fixed" : "known";
}
