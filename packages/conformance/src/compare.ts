import {
  checkTensor,
  elementCount,
  formatShape,
  formatType,
  quote,
  sameShape,
  stridesOf,
  type Tensor,
} from "@kernlet/tensor-types";
import type { Expected, ExpectedMaps, Named } from "./case.ts";

type Complex = readonly [real: number, imaginary: number];
type Element = number | bigint | string | Complex;

/** Decoded here, so that the judge shares no arithmetic with the library that it judges. */
function fromFloat16(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? 1 + fraction : 2 * fraction) * 2 ** (exponent - 15);
}

function elementAt(tensor: Tensor, index: number): Element {
  if (tensor.dtype === "complex64") return [tensor.data[2 * index], tensor.data[2 * index + 1]];
  if (tensor.dtype === "bfloat16") return new Float32Array(Uint32Array.of(tensor.data[index] << 16).buffer)[0];
  return tensor.dtype === "float16" ? fromFloat16(tensor.data[index]) : tensor.data[index];
}

function magnitude(value: Element): number {
  if (typeof value === "object") return Math.hypot(...value);
  return typeof value === "string" ? 0 : Math.abs(Number(value));
}

/** 0 for equal values and for two NaNs; infinite where no tolerance can make them agree. */
function distance(got: Element, want: Element): number {
  if (got === want) return 0;
  if (typeof got === "bigint" && typeof want === "bigint") return Math.abs(Number(got - want));
  if (typeof got === "object" && typeof want === "object") {
    if (got.some(Number.isNaN) && want.some(Number.isNaN)) return 0;
    return Math.hypot(distance(got[0], want[0]), distance(got[1], want[1]));
  }
  if (Number.isNaN(got) && Number.isNaN(want)) return 0;
  if (!Number.isFinite(got) || !Number.isFinite(want)) return Number.POSITIVE_INFINITY;
  return Math.abs(Number(got) - Number(want));
}

function show(value: Element): string {
  if (typeof value === "object") return `(${show(value[0])}, ${show(value[1])}i)`;
  return typeof value === "string" ? quote(value) : String(value);
}

function compareValues(got: Tensor, { tensor: want, atol, rtol, meanAtol = Infinity }: Expected): string | undefined {
  const count = elementCount(want.shape);
  let wrong = 0;
  let mean = 0;
  let worst = { index: 0, excess: 0, tolerance: 0 };
  for (let index = 0; index < count; index++) {
    const wanted = elementAt(want, index);
    const size = magnitude(wanted);
    const tolerance = Number.isFinite(size) ? atol + rtol * size : 0;
    const error = distance(elementAt(got, index), wanted);
    const excess = error - tolerance;
    mean += error / count;
    if (excess <= 0) continue;
    wrong++;
    if (excess > worst.excess) worst = { index, excess, tolerance };
  }
  if (wrong === 0) return mean > meanAtol ? `the mean error is ${mean}, and may be ${meanAtol}` : undefined;
  const { index, tolerance } = worst;
  const position = stridesOf(want.shape).map((stride, axis) => Math.floor(index / stride) % want.shape[axis]);
  return (
    `${wrong} of ${count} values wrong; worst at ${formatShape(position)}: got ${show(elementAt(got, index))}, ` +
    `want ${show(elementAt(want, index))}, tolerance ${Number(tolerance.toPrecision(3))}`
  );
}

/** Says how `got` differs from a recorded tensor, or returns `undefined` if it is within the tolerance. */
export function compareTensor(got: Tensor, expected: Expected): string | undefined {
  try {
    checkTensor(got);
  } catch (error) {
    return `not a valid tensor: ${(error as Error).message}`;
  }
  const want = expected.tensor;
  if (got.dtype !== want.dtype || !sameShape(got.shape, want.shape)) {
    return `wrong ${got.dtype === want.dtype ? "shape" : "dtype"}: got ${formatType(got)}, want ${formatType(want)}`;
  }
  return compareValues(got, expected);
}

/** Says how two lists of names differ, or returns `undefined` if they do not. */
export function compareNames(got: readonly string[], want: readonly string[]): string | undefined {
  if (got.length === want.length && got.every((name, index) => name === want[index])) return undefined;
  return `got [${got.map(quote).join(", ")}], want [${want.map(quote).join(", ")}]`;
}

/** Everything that is wrong with one run's outputs: their names and order, types, shapes and values. */
export function compareOutputs(got: readonly Named[], expected: readonly Expected[]): string[] {
  const names = compareNames(
    got.map(({ name }) => name),
    expected.map(({ name }) => name),
  );
  if (names) return [`wrong output names: ${names}`];
  return expected.flatMap((output, index) => {
    const problem = compareTensor(got[index].tensor, output);
    return problem ? [`output ${quote(output.name)}: ${problem}`] : [];
  });
}

/** Says how a table whose columns have these labels differs from some recorded maps, if it does. */
export function compareMaps(
  got: Tensor | undefined,
  labels: readonly string[],
  expected: ExpectedMaps,
): string | undefined {
  if (!got) return "it is missing";
  const { keys, tensor: table } = expected;
  const misnamed = compareNames(labels.toSorted(), keys.toSorted());
  if (misnamed) return `wrong labels: ${misnamed}`;
  const columns = labels.map((label) => keys.indexOf(label));
  const data = (table.data as Float32Array).map((_, at, cells) => {
    const column = at % keys.length;
    return cells[at - column + columns[column]];
  });
  return compareTensor(got, { ...expected, tensor: { dtype: "float32", shape: table.shape, data } });
}
