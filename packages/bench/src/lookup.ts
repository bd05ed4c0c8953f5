import { isDeepStrictEqual } from "node:util";
import { prepareHashtable } from "@kernlet/tensor-ops";
import { tensor } from "@kernlet/tensor-types";
import { cpuName, NODE } from "./machine.ts";
import { fastestTimes } from "./speed/fastest-times.ts";

const LENGTH = 1_000_000;
const DURATION_MS = 1000;

interface Answer {
  readonly values: Float32Array;
  readonly hits: Uint8Array;
}

interface Workload {
  readonly name: string;
  /** The most by which a key exceeds the one before. */
  readonly gap: number;
  /** The share of lookups that are drawn from the keys, and not from their whole range. */
  readonly known: number;
}

const WORKLOADS: readonly Workload[] = [
  { name: "dense keys, all hit", gap: 1, known: 1 },
  { name: "sparse keys, all hit", gap: 2000, known: 1 },
  { name: "sparse keys, half hit", gap: 2000, known: 0.5 },
];

function newAnswer(): Answer {
  return { values: new Float32Array(LENGTH), hits: new Uint8Array(LENGTH) };
}

function searchMap(rows: ReadonlyMap<number, number>, table: Float32Array, lookups: Int32Array): Answer {
  const { values, hits } = newAnswer();
  for (let i = 0; i < lookups.length; i++) {
    const row = rows.get(lookups[i]);
    if (row === undefined) continue;
    values[i] = table[row];
    hits[i] = 1;
  }
  return { values, hits };
}

function searchSorted(keys: Int32Array, table: Float32Array, lookups: Int32Array): Answer {
  const { values, hits } = newAnswer();
  for (let i = 0; i < lookups.length; i++) {
    let low = 0;
    for (let high = keys.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (keys[middle] < lookups[i]) low = middle + 1;
      else high = middle;
    }
    if (low === keys.length || keys[low] !== lookups[i]) continue;
    values[i] = table[low];
    hits[i] = 1;
  }
  return { values, hits };
}

interface Result {
  readonly workload: string;
  readonly kernletMs: number;
  readonly mapMs: number;
  readonly searchMs: number;
  /** Against the faster peer. */
  readonly ratio: number;
  /** Whether all three gave the same values and hits. */
  readonly agrees: boolean;
}

function measure({ name, gap, known }: Workload): Result {
  const below = (limit: number): number => Math.floor(Math.random() * limit);
  const keys = new Int32Array(LENGTH);
  for (let i = 1; i < LENGTH; i++) keys[i] = keys[i - 1] + 1 + below(gap);
  const table = Float32Array.from(keys, Math.random);
  const lookups = keys.map(() => (Math.random() < known ? keys[below(LENGTH)] : below(keys[LENGTH - 1])));
  const rows = new Map(Array.from(keys, (key, row) => [key, row]));
  const prepared = prepareHashtable(tensor("int32", [LENGTH], keys), tensor("float32", [LENGTH], table));
  const runs = [
    (): Answer => {
      const { output, hits } = prepared.lookup(tensor("int32", [LENGTH], lookups));
      return { values: output.data, hits: hits.data };
    },
    (): Answer => searchMap(rows, table, lookups),
    (): Answer => searchSorted(keys, table, lookups),
  ];
  const [ours, ...theirs] = runs.map((run) => run());
  const agrees = theirs.every((answer) => isDeepStrictEqual(answer, ours));
  const [kernletMs, mapMs, searchMs] = fastestTimes(runs, DURATION_MS);
  return { workload: name, kernletMs, mapMs, searchMs, ratio: Math.min(mapMs, searchMs) / kernletMs, agrees };
}

function formatLine(workload: string, figures: readonly string[]): string {
  return [workload.padEnd(22), ...figures.map((figure) => figure.padStart(10))].join("  ");
}

/** Times a prepared table beside a `Map` and a binary search, and returns whether all gave the same answers. */
export function benchLookup(asJson: boolean): boolean {
  const [host, cpu] = [NODE, cpuName()];
  const print = asJson ? (): void => {} : console.log;
  print(`${host}, ${LENGTH} keys and as many random lookups, ${cpu}\n`);
  print(formatLine("workload", ["Kernlet ms", "Map ms", "search ms", "speed"]));
  const results = WORKLOADS.map((workload) => {
    const result = measure(workload);
    const times = [result.kernletMs, result.mapMs, result.searchMs].map((ms) => ms.toFixed(2));
    print(formatLine(workload.name, result.agrees ? [...times, `${result.ratio.toFixed(2)}x`] : ["FAILED: differs"]));
    return result;
  });
  if (asJson) console.log(JSON.stringify({ host, cpu, length: LENGTH, rows: results }, undefined, 2));
  return results.every(({ agrees }) => agrees);
}
