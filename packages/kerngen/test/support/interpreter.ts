// The IR's meaning, the obvious slow way. A value is an array of lanes: numbers for floats, bigints for the rest.
import { elementBytes } from "@kernlet/kerngen";

export const ARRAYS = {
  bool: Uint8Array,
  i8: Int8Array,
  u8: Uint8Array,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array,
};

export const isFloat = (element) => element[0] === "f";
const bitsOf = (element) => 8 * elementBytes(element);

export function limits(element) {
  const span = 1n << BigInt(bitsOf(element));
  return element[0] === "u" ? [0n, span - 1n] : [-span / 2n, span / 2n - 1n];
}

function fit(element, x) {
  if (isFloat(element)) return element === "f32" ? Math.fround(Number(x)) : Number(x);
  if (element === "bool") return BigInt(x) & 1n;
  return (element[0] === "u" ? BigInt.asUintN : BigInt.asIntN)(bitsOf(element), BigInt(x));
}

function saturate(element, x) {
  const [least, most] = limits(element);
  if (Number.isNaN(x)) return 0n;
  return x <= least ? least : x >= most ? most : BigInt(typeof x === "number" ? Math.trunc(x) : x);
}

export function toArray(element, lanes) {
  const asLane = /[iu]64/.test(element) ? BigInt : Number;
  return ARRAYS[element].from(lanes, (x) => asLane(fit(element, x)));
}

const fromBytes = (element, bytes) => Array.from(new ARRAYS[element](bytes.slice().buffer), (x) => fit(element, x));
const toBytes = (element, lanes) => new Uint8Array(toArray(element, lanes).buffer);

/** Folds the bits that a double would drop into a sticky one, so that an integer is rounded to f32 only once. */
function integerToF32(x) {
  if (x < 0n) return -integerToF32(-x);
  return Number(x < 2n ** 53n || x % 2048n === 0n ? x : (x & ~2047n) | 2048n);
}

function convert(x, element) {
  if (typeof x === "number") return isFloat(element) ? x : saturate(element, x);
  return element === "f32" ? integerToF32(x) : x;
}

const choose = (condition, a, b) => (condition ? a : b);

const LANEWISE = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => (b === 0n ? 0n : a / b),
  rem: (a, b) => (b === 0n ? a : a % b),
  min: (a, b) => choose(a < b, a, b),
  max: (a, b) => choose(a > b, a, b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b, element) => a << (b & BigInt(bitsOf(element) - 1)),
  shr: (a, b, element) => a >> (b & BigInt(bitsOf(element) - 1)),
  neg: (a) => -a,
  abs: Math.abs,
  sqrt: Math.sqrt,
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  round: (a) => (Math.abs(a % 1) === 0.5 ? 2 * Math.round(a / 2) : Math.round(a)),
  mulAdd: (a, b, c, element) => fit(element, a * b) + c,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  select: choose,
  convert,
};

/** What a case's arrays hold after its kernel has run. */
export function interpret({ kernel, arrays }) {
  const results = arrays.map((array) => array.slice());
  const memories = new Map(kernel.parameters.map((memory, i) => [memory, results[i].buffer]));
  for (const memory of kernel.scratch) memories.set(memory, new ARRAYS[memory.element](memory.length).buffer);
  const state = new Map();
  const get = (value) =>
    value.op === "constant" ? Array(value.lanes).fill(fit(value.element, value.literal)) : state.get(value);
  const bytesAt = ({ memory, element, index, count }) =>
    new Uint8Array(memories.get(memory), Number(get(index)[0]) * elementBytes(element), count * elementBytes(element));

  function compute({ op, element, lanes, args, detail }) {
    const operands = args.map(get);
    const [a, b, c] = operands;
    const each = (lane) => Array.from({ length: lanes }, (_, i) => fit(element, lane(i)));
    switch (op) {
      case "load": {
        const loaded = fromBytes(detail.element, bytesAt(detail));
        return each((i) => loaded[i] ?? 0);
      }
      case "read":
        return state.get(detail);
      case "bitcast":
        return fromBytes(element, toBytes(args[0].element, a));
      case "splat":
        return each(() => a[0]);
      case "lane":
        return [a[detail]];
      case "vector":
        return operands.flat();
      case "shuffle":
        return each((i) => [...a, ...b][detail[i]]);
      case "dot":
        return each((i) =>
          a.reduce((sum, x, j) => (Math.floor((j * lanes) / a.length) === i ? sum + x * b[j] : sum), c[i]),
        );
      default:
        return each((i) => LANEWISE[op](...operands.map((operand) => operand[i]), element));
    }
  }

  function execute(item) {
    switch (item.op) {
      case "store": {
        const { element, count } = item.access;
        const lanes = item.values.flatMap(get).slice(0, count);
        return bytesAt(item.access).set(
          toBytes(element, item.saturate ? lanes.map((x) => saturate(element, x)) : lanes),
        );
      }
      case "declare":
      case "assign":
        return state.set(item.slot, get(item.value));
      case "if":
        return run(get(item.condition)[0] ? item.body : item.otherwise);
      case "while":
        for (run(item.head); get(item.condition)[0]; run(item.head)) run(item.body);
        return;
      case "loop":
      case "parallel":
        for (let i = get(item.from)[0]; i < get(item.to)[0]; i += BigInt(item.step)) {
          state.set(item.index, [i]);
          run(item.body);
        }
        return;
      default:
        return state.set(item, compute(item));
    }
  }

  const run = (block) => block?.statements.forEach(execute);
  run(kernel.body);
  return results;
}
