// The rules, slowly and exactly, on bit patterns held as bigints. It shares no code with the formulas.
import { typeInfo } from "@kernlet/tensor-types";

const FLOATS = {
  float8_e4m3fn: { exponent: 4n, fraction: 3n, largest: 0x7en },
  float8_e5m2: { exponent: 5n, fraction: 2n, largest: 0x7bn },
  float16: { exponent: 5n, fraction: 10n, largest: 0x7bffn },
  bfloat16: { exponent: 8n, fraction: 7n, largest: 0x7f7fn },
  float32: { exponent: 8n, fraction: 23n, largest: 0x7f7fffffn },
  float64: { exponent: 11n, fraction: 52n, largest: 0x7fefffffffffffffn },
};

/** A pattern's bits, or "nan" for any NaN. */
export function canonical(dtype, pattern) {
  return read(dtype, pattern).nan ? "nan" : pattern;
}

function leastPower({ exponent, fraction }) {
  return 2n - (1n << (exponent - 1n)) - fraction;
}

/** A finite value is `magnitude * 2^power`. */
function read(dtype, pattern) {
  const { kind, bits } = typeInfo(dtype);
  const format = FLOATS[dtype];
  if (!format) {
    const value = kind === "int" ? BigInt.asIntN(bits, pattern) : pattern;
    return { negative: value < 0n, magnitude: value < 0n ? -value : value, power: 0n };
  }
  const negative = pattern >> BigInt(bits - 1) === 1n;
  const unsigned = BigInt.asUintN(bits - 1, pattern);
  if (unsigned > format.largest) {
    const infinite = unsigned === format.largest + 1n && dtype !== "float8_e4m3fn";
    return { negative, infinite, nan: !infinite };
  }
  const field = unsigned >> format.fraction;
  const steps = field === 0n ? 0n : field - 1n;
  return { negative, magnitude: unsigned - (steps << format.fraction), power: leastPower(format) + steps };
}

function writeFloat(dtype, { negative, infinite, nan, magnitude, power }) {
  if (nan) return "nan";
  const format = FLOATS[dtype];
  const sign = negative ? 1n << (format.exponent + format.fraction) : 0n;
  const overflow = canonical(dtype, sign + format.largest + 1n);
  if (infinite) return overflow;
  if (magnitude === 0n) return sign;
  const natural = BigInt(magnitude.toString(2).length - 1) + power - format.fraction;
  const step = natural > leastPower(format) ? natural : leastPower(format);
  let count = magnitude << (power - step);
  if (step > power) {
    const [twiceRest, unit] = [2n * (magnitude - (count << (step - power))), 1n << (step - power)];
    if (twiceRest > unit || (twiceRest === unit && count % 2n === 1n)) count++;
  }
  const unsigned = ((step - leastPower(format)) << format.fraction) + count;
  return unsigned > format.largest ? overflow : sign + unsigned;
}

/** The {@link canonical} pattern that `pattern` converts to. */
export function convertPattern(pattern, from, to) {
  const value = read(from, pattern);
  const { kind, bits } = typeInfo(to);
  if (kind === "float") return writeFloat(to, value);
  if (kind === "bool") return value.magnitude === 0n ? 0n : 1n;
  if (value.nan) return 0n;
  const magnitude = value.infinite ? 1n << 64n : value.magnitude << value.power;
  let whole = value.negative ? -magnitude : magnitude;
  if (FLOATS[from]) {
    const least = kind === "int" ? -(1n << BigInt(bits - 1)) : 0n;
    const most = least + (1n << BigInt(bits)) - 1n;
    whole = whole < least ? least : whole > most ? most : whole;
  }
  return BigInt.asUintN(bits, whole);
}

const UNSIGNED = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array };

/** A vector of these bit patterns, `offset` elements into its buffer. */
export function fromPatterns(dtype, patterns, offset = 0) {
  const { array, bytes, bits, kind } = typeInfo(dtype);
  const raw = new UNSIGNED[bytes](offset + patterns.length + 1);
  for (const [i, pattern] of patterns.entries()) {
    const extended = kind === "int" ? BigInt.asIntN(bits, pattern) : pattern;
    raw[offset + i] = bytes === 8 ? extended : Number(extended);
  }
  return { dtype, shape: [patterns.length], data: new array(raw.buffer, offset * bytes, patterns.length) };
}

/** A tensor's {@link canonical} patterns. An element that its type does not allow matches no pattern. */
export function toPatterns({ dtype, data }) {
  if (dtype === "int4") return Array.from(data, (x) => (x < -8 || x > 7 ? `bad ${x}` : BigInt(x & 15)));
  const raw = new UNSIGNED[data.BYTES_PER_ELEMENT](data.buffer, data.byteOffset, data.length);
  return Array.from(raw, (pattern) => canonical(dtype, BigInt(pattern)));
}
