export type { Case, Expected, Named, Run } from "./case.ts";
export { compareOutputs, compareTensor } from "./compare.ts";
export { type CallCounts, countCalls, installDawn } from "./dawn.ts";
export { readKnownFailures, type Standing, standingOf } from "./known-failures.ts";
export { loadCases } from "./load-cases.ts";
export { type Outcome, runCase } from "./run-case.ts";
