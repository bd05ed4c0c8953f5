import { findDetections, selectBoxes } from "./host/boxes.ts";
import { groupRows } from "./host/equal-rows.ts";
import { tallyGrams } from "./host/grams.ts";
import { projectByHash } from "./host/hash-projection.ts";
import { readNumerals, writeNumerals } from "./host/numerals.ts";
import { findNonzero, findUnique } from "./host/selection.ts";
import { idsToStrings, stringsToIds } from "./host/string-ids.ts";
import { cleanStrings, cutStrings, findTokens, joinStrings, matchStrings } from "./host/strings.ts";
import { selectBoxesByClass } from "./host/suppression.ts";
import { countKeys, findInTable } from "./host/tables.ts";
import { listGrams, pickStrings } from "./host/text.ts";
import type { HostFunction } from "./trace/steps.ts";

/** Every built-in host function, so that a stored program can find its own by name. */
export const hostFunctions: readonly HostFunction[] = [
  cleanStrings,
  countKeys,
  cutStrings,
  findDetections,
  findInTable,
  findNonzero,
  findTokens,
  findUnique,
  groupRows,
  idsToStrings,
  joinStrings,
  listGrams,
  matchStrings,
  pickStrings,
  projectByHash,
  readNumerals,
  selectBoxes,
  selectBoxesByClass,
  stringsToIds,
  tallyGrams,
  writeNumerals,
];
