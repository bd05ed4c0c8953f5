import { KernletError, quote, type Tensor, tensor } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Eight digits, as C's `%.8g` writes them. */
function formatFloat(x: number): string {
  if (!Number.isFinite(x)) return `${x}`.replace("Infinity", "INF");
  const [digits, exponent] = x.toExponential(7).split("e").map(Number);
  if (exponent >= -4 && exponent < 8) return Object.is(x, -0) ? "-0" : `${Number(x.toPrecision(8))}`;
  return `${digits}e${exponent < 0 ? "-" : "+"}${`${Math.abs(exponent)}`.padStart(2, "0")}`;
}

function parseFloat64(text: string): number {
  if (DECIMAL.test(text) || /^[+-]?nan$/i.test(text)) return Number(text);
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  throw new KernletError("InvalidArgument", `${quote(text)} is not a number`);
}

function parseInt64(text: string): bigint {
  if (/^[+-]?\d{1,20}$/.test(text)) return BigInt.asIntN(64, BigInt(text));
  const whole = Math.trunc(parseFloat64(text));
  return Number.isFinite(whole) ? BigInt.asIntN(64, BigInt(whole)) : 0n;
}

/** Writes floats and 64-bit integers as text. */
export const writeNumerals: HostFunction<null> = {
  name: "writeNumerals",
  run([{ shape, data }]) {
    const numbers = data as ArrayLike<number | bigint>;
    return [
      tensor(
        "string",
        shape,
        Array.from(numbers, (x) => (typeof x === "bigint" ? `${x}` : formatFloat(x))),
      ),
    ];
  },
};

/** Reads text as numbers of the type that is its option. */
export const readNumerals: HostFunction<"float64" | "int64"> = {
  name: "readNumerals",
  run(inputs, dtype) {
    const [{ shape, data }] = inputs as [Tensor<"string">];
    const texts = data.map((text) => text.trim());
    return [
      dtype === "int64" ? tensor(dtype, shape, texts.map(parseInt64)) : tensor(dtype, shape, texts.map(parseFloat64)),
    ];
  },
};
