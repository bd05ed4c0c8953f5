import type { KernelBuilder, Value } from "@kernlet/kerngen";
import { coordinatesOf, declareMapping, quotient, simplestMapping } from "@kernlet/tensor-ops/scheduling";
import { countOf, identity, type Mapping, parallel } from "@kernlet/tensor-ops/steps";
import { lanesFitting } from "./vectors.ts";

/** How many neighbouring results each task of a map gives. */
export function lanesOfMap(mapping: Mapping): number {
  return mapping.wide ? 1 : lanesFitting(simplestMapping(mapping).shape.slice(-1));
}

/** Writes a map with a task for each vector. */
export function writeMap(k: KernelBuilder, given: Mapping): void {
  const [mapping, lanes] = [simplestMapping(given), lanesOfMap(given)];
  // A plain copy would move narrow vectors, which WGSL lacks.
  const formula = mapping.formula === identity ? (value: Value): Value => value : mapping.formula;
  const write = declareMapping(k, { ...mapping, formula });
  const grid = mapping.shape.with(-1, quotient(mapping.shape[mapping.shape.length - 1], lanes));
  parallel(k, countOf(grid), (task) => {
    const coordinates = coordinatesOf(task, grid);
    write(coordinates.with(-1, coordinates[grid.length - 1].mul(lanes)), lanes, lanes);
  });
}
