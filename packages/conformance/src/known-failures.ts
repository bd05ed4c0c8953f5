import { readFileSync } from "node:fs";
import type { Outcome } from "./run-case.ts";

/** A verdict in the light of the known failures: `known` is listed and fails, `fixed` is listed yet passes. */
export type Standing = Outcome["verdict"] | "known" | "fixed";

/** Gives the reason why a case may fail, if there is one. */
export type KnownFailures = Pick<ReadonlyMap<string, string>, "get" | "has">;

function entriesOf(file: string): [key: string, reason: string][] {
  return Object.entries(JSON.parse(readFileSync(new URL(`../${file}`, import.meta.url), "utf8")));
}

/** The cases that are allowed to fail: Kernlet's own by name, and ONNX's node tests by pattern. */
export function readKnownFailures(): KnownFailures {
  const [named, patterns] = [new Map(entriesOf("known-failures.json")), entriesOf("known-onnx-failures.json")];
  const get = (name: string): string | undefined =>
    named.get(name) ?? patterns.find(([pattern]) => name.match(pattern))?.[1];
  return { get, has: (name) => get(name) !== undefined };
}

/** Where an outcome stands, given whether its case is listed as a known failure. */
export function standingOf({ verdict }: Outcome, isListed: boolean): Standing {
  if (!isListed) return verdict;
  return verdict === "passed" ? "fixed" : "known";
}
