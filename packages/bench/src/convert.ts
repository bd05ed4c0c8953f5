import { convert } from "@kernlet/convert";
import { bytesOf, type NumericType, type Tensor, typeInfo, zeros } from "@kernlet/tensor-types";
import { Float16Array as Ponyfill } from "@petamoriken/float16";
import { cpuName, NODE } from "./machine.ts";
import { fastestTimes } from "./speed/fastest-times.ts";
import { geometricMean } from "./statistics.ts";

const LENGTH = 4_000_000;
const FLOAT16_MS = 1500;
const SET_MS = 150;
const SET_GROUPS: readonly (readonly NumericType[])[] = [
  ["int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"],
  ["int64", "uint64"],
];

/** The part of a typed array that the real ones and the ponyfill share. */
interface PeerArray extends ArrayLike<number>, Pick<ArrayBufferView, "buffer"> {
  [index: number]: number;
  forEach(visit: (value: number, index: number) => void): void;
  set(source: ArrayLike<number>): void;
}
type PeerClass = new (source: ArrayLike<number> | ArrayBufferLike | number) => PeerArray;

interface Contest {
  readonly from: NumericType;
  readonly to: NumericType;
  /** Whether each run allocates its result, or fills the same array. */
  readonly allocates: boolean;
  readonly peer: string;
  /** The peer's class for float16. */
  readonly half?: PeerClass;
}

interface Result extends Omit<Contest, "half"> {
  readonly convertMs: number;
  readonly peerMs: number;
  readonly ratio: number;
  /** Whether both wrote the same bytes. */
  readonly agrees: boolean;
}

function contests(): Contest[] {
  const halves = {
    "@petamoriken/float16": Ponyfill as unknown as PeerClass,
    Float16Array: (globalThis as { Float16Array?: PeerClass }).Float16Array,
  };
  const list: Contest[] = [];
  for (const [peer, half] of Object.entries(halves)) {
    for (const allocates of half ? [true, false] : []) {
      list.push({ from: "float32", to: "float16", allocates, peer, half });
      list.push({ from: "float16", to: "float32", allocates, peer, half });
    }
  }
  const isFloat = (dtype: NumericType): boolean => typeInfo(dtype).kind === "float";
  for (const group of SET_GROUPS) {
    for (const from of group) {
      // From a float to an integer, `set` wraps where we clamp.
      const targets = group.filter((to) => isFloat(to) || !isFloat(from));
      list.push(...targets.map((to) => ({ from, to, allocates: false, peer: "TypedArray.set" })));
    }
  }
  return list;
}

/** The ponyfill's fastest way out: any other reader goes through its proxy, which takes many times as long. */
function copyEach(source: PeerArray, target: PeerArray): PeerArray {
  source.forEach((value, index) => {
    target[index] = value;
  });
  return target;
}

function measure({ half, ...contest }: Contest, values: Tensor): Result {
  const { from, to, allocates } = contest;
  const classOf = (dtype: NumericType): PeerClass =>
    half && dtype === "float16" ? half : (typeInfo(dtype).array as unknown as PeerClass);
  const [Source, Target] = [classOf(from), classOf(to)];
  const input = convert(values, from);
  const peerInput = new Source(input.data.buffer);
  let ours = zeros(to, [LENGTH]);
  let theirs = new Target(LENGTH);
  const runOurs = (): void => {
    ours = convert(input, to, allocates ? {} : { out: ours });
  };
  const runTheirs = (): void => {
    if (peerInput instanceof Ponyfill) theirs = copyEach(peerInput, allocates ? new Target(LENGTH) : theirs);
    else if (allocates) theirs = new Target(peerInput);
    else theirs.set(peerInput);
  };
  const [convertMs, peerMs] = fastestTimes([runOurs, runTheirs], half ? FLOAT16_MS : SET_MS);
  const agrees = Buffer.from(theirs.buffer).equals(bytesOf(ours));
  return { ...contest, convertMs, peerMs, ratio: peerMs / convertMs, agrees };
}

function formatLine(conversion: string, figures: readonly string[], peer: string): string {
  return [conversion.padEnd(30), ...figures.map((figure) => figure.padStart(10)), peer].join("  ");
}

function formatResult({ from, to, allocates, peer, convertMs, peerMs, ratio, agrees }: Result): string {
  const figures = agrees ? [convertMs.toFixed(2), peerMs.toFixed(2), `${ratio.toFixed(2)}x`] : ["FAILED: differs from"];
  return formatLine(`${from} to ${to}${allocates ? ", new array" : ""}`, figures, peer);
}

/** Times `convert` beside the other ways to get the same bytes, and returns whether it did get them every time. */
export function benchConvert(asJson: boolean): boolean {
  const [host, cpu] = [NODE, cpuName()];
  const print = asJson ? (): void => {} : console.log;
  print(`${host}, ${LENGTH} elements, ${cpu}\n`);
  print(formatLine("conversion", ["convert ms", "peer ms", "speed"], "peer"));
  const values = zeros("float32", [LENGTH]);
  for (let i = 0; i < LENGTH; i++) values.data[i] = 100 * Math.sin(i);

  const results = contests().map((contest) => {
    const result = measure(contest, values);
    print(formatResult(result));
    return result;
  });
  print("");
  for (const peer of new Set(results.map((result) => result.peer))) {
    const ratios = results.filter((result) => result.peer === peer && result.agrees).map(({ ratio }) => ratio);
    print(`${peer}: geometric mean ${geometricMean(ratios).toFixed(2)}x, minimum ${Math.min(...ratios).toFixed(2)}x`);
  }
  if (asJson) console.log(JSON.stringify({ host, cpu, length: LENGTH, rows: results }, undefined, 2));
  return results.every(({ agrees }) => agrees);
}
