export type { Case, Named } from "./case.ts";
export { compareOutputs, compareTensor } from "./compare.ts";
export { type CallCounts, countCalls, installDawn } from "./dawn.ts";
export { readKnownFailures, standingOf } from "./known-failures.ts";
export { loadCases } from "./load-cases.ts";
export { runCase } from "./run-case.ts";
