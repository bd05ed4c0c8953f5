import { constant, defineKernel, elementBytes, vector } from "@kernlet/kerngen";
import { ARRAYS, isFloat, limits, toArray } from "./interpreter.ts";

const NARROW = ["i8", "u8", "i16", "u16"];
const WIDE = ["bool", "i32", "u32", "i64", "u64", "f32", "f64"];
const COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"];
const BINARY = {
  f: ["add", "sub", "mul", "div", "min", "max"],
  i: ["add", "sub", "mul", "div", "rem", "min", "max", "and", "or", "xor", "shl", "shr"],
  b: ["and", "or", "xor", "eq", "ne"],
};
const UNARY = { f: ["neg", "abs", "sqrt", "floor", "ceil", "trunc", "round"], i: ["neg", "abs", "not"], b: ["not"] };
const FLOAT_EDGES = [
  0,
  0.5,
  1,
  1.5,
  2.5,
  1e-40,
  3.4028234663852886e38,
  1e300,
  Infinity,
  NaN,
  2 ** 23 + 1,
  2 ** 31 - 128,
];
const INPUT_LENGTH = 80;
const TASKS = 3;

/**
 * What a target takes: vectors of up to `bytes` bytes and `lanes` lanes. A `gpu` program keeps to what WGSL has, and
 * to floats on which it is exact.
 */
export const PROFILES = {
  scalar: { bytes: 8, lanes: 1 },
  wasm: { bytes: 16, lanes: 16 },
  wide: { bytes: 64, lanes: 64 },
  opencl: { bytes: 64, lanes: 16 },
  wgsl: { bytes: 16, lanes: 4, gpu: true },
};

function randomSource(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((Math.imul(state ^ (state >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32) * limit);
  };
  return { below, pick: (list) => list[below(list.length)] };
}

/**
 * A kernel that stores nearly everything it computes, with inputs full of edge values.
 * Each `variant` of a seed has the same statements, with other numbers in some of them.
 */
export function randomProgram(seed, { bytes, lanes: mostLanes, gpu, without, variant = 0 }, statements = 30) {
  const { below, pick } = randomSource(seed);
  const varying = randomSource(~seed - 1000 * variant);
  const vary = (number, most = 3) => (variant ? number + varying.below(most + 1) : number);
  const wide = WIDE.filter((element) => element !== without && (!gpu || elementBytes(element) < 8));
  // WebGPU promises eight buffers.
  const stored = gpu ? ["i32", "u32", "f32", pick([...NARROW, "bool"])] : [...wide, ...NARROW];
  const narrow = stored.filter((element) => NARROW.includes(element));
  const fits = (element, lanes) =>
    lanes <= mostLanes && lanes * elementBytes(element === "bool" ? "i32" : element) <= bytes;
  const laneCounts = (element) => [1, 2, 4, 8, 16, 32, 64].filter((lanes) => fits(element, lanes));
  const kind = (element) => element[0].replace("u", "i");

  function literal(element) {
    if (element === "bool") return below(2);
    if (isFloat(element) && gpu) return vary(below(400)) / 4 - 50;
    if (isFloat(element))
      return pick([1, -1]) * pick([pick(FLOAT_EDGES), 2 ** pick([31, 32, 63, 64]), below(1e6) / 999]);
    const any = (BigInt(below(2 ** 32)) << 32n) | BigInt(below(2 ** 32));
    return pick([
      pick([0, -1, ...limits(element)]),
      below(70) - 3,
      vary(below(600)) - 300,
      any >> BigInt(below(64)),
      any,
    ]);
  }

  const inputs = stored.map((element) =>
    toArray(
      element,
      Array.from({ length: INPUT_LENGTH }, () => literal(element)),
    ),
  );
  const taskLength = (statements + 4) * (Math.min(4 * mostLanes, bytes) + 2) + 4 * variant;
  const scratchLength = 2 * bytes;

  function build(k, task, input, output) {
    const scratchElement = pick(["i32", ...narrow]);
    const scratch = k.scratch(scratchElement, (4 * scratchLength) / elementBytes(scratchElement));
    k.loop(scratchLength, (i) => scratch.as("i32").store(i, i.add(task)));
    const used = Object.fromEntries(stored.map((element) => [element, 0]));
    let [pool, variables, budget] = [[task], [], statements];

    const index = (limit) =>
      pick([
        () => limit,
        () => vary(below(limit + 1)) % (limit + 1),
        () =>
          some("i32", 1)
            .and(0xffff)
            .rem(limit + 1),
      ])();
    const partial = (lanes) => (below(3) ? lanes : 1 + below(lanes));
    const small = (element, lanes) => some("i32", lanes).and(255).sub(128).to(element).mul(0.25);
    // A NaN's bits differ between machines, and on a GPU so does the sign of zero.
    const canonical = (x) => (isFloat(x.element) ? (gpu ? x.ne(0) : x.eq(x)).select(x, 12345) : x);

    function load(element, lanes) {
      const sources = stored.filter((other) => other === element || (element === "i32" && narrow.includes(other)));
      if (sources.length === 0) return load("i32", lanes).lt(0);
      const count = partial(lanes);
      return input[pick(sources)].load(index(INPUT_LENGTH - count), lanes, { count });
    }

    function some(element, lanes) {
      const known = pool.filter((x) => x.element === element && x.lanes === lanes && !(gpu && isFloat(element)));
      if (known.length > 0 && below(4)) return pick(known);
      return below(5) ? load(element, lanes) : constant(element, literal(element), lanes);
    }

    function loadNarrow(element, lanes) {
      const count = partial(lanes);
      const source = element === "i16" ? pick(["i16", "i8", "u8"]) : element;
      const x = input[source].load(index(INPUT_LENGTH - count), lanes, { count, as: element });
      const other = below(2) ? constant(element, literal(element), lanes) : x.shuffle(x, picks(lanes));
      return below(2) ? x : x[pick(["add", "sub", "min", "max", element.endsWith("16") ? "mul" : "sub"])](other);
    }

    const picks = (lanes) => Array.from({ length: lanes }, () => below(2 * lanes));

    function compute(element, lanes) {
      const x = some(element, lanes);
      const operand = () =>
        pick([
          () => some(element, lanes),
          () => some(element, lanes),
          () => some(element, 1),
          () => literal(element),
        ])();
      const exact = (ops) => pick(ops.filter((op) => !(gpu && isFloat(element) && /div|sqrt/.test(op))));
      const binary = () => x[exact(BINARY[kind(element)])](operand());
      const choices = [
        binary,
        binary,
        binary,
        () => x[exact(UNARY[kind(element)])](),
        () => x.to(pick(wide.filter((other) => fits(other, lanes)))),
        () => some("bool", pick([1, lanes])).select(x, operand()),
        () => x.lane(below(lanes)),
        () => (lanes > 1 ? x.shuffle(some(element, lanes), picks(lanes)) : x.splat(pick(laneCounts(element)))),
        () => vector(Array.from({ length: Math.min(lanes, 4) }, () => some(element, 1))),
      ];
      if (element === "bool") return pick(choices)();
      const sameSize = (other) => elementBytes(other) === elementBytes(element);
      const casts = wide.filter(
        (other) =>
          other !== "bool" &&
          !(gpu && isFloat(other)) &&
          (sameSize(other) || (lanes > 2 && fits(other, (lanes * elementBytes(element)) / elementBytes(other)))),
      );
      choices.push(
        () => x[pick(COMPARISONS)](operand()),
        () => canonical(x).bitcast(pick(casts)),
      );
      // The product is exact, so that it does not matter whether a target fuses.
      if (isFloat(element)) choices.push(() => small(element, lanes).mulAdd(small(element, lanes), x));
      if (element === "i32" && lanes > 1 && !gpu && 4 * lanes <= mostLanes) {
        const [a, b] = pick([
          ["i16", "i16"],
          ["i8", "i8"],
          ["u8", "i8"],
        ]);
        const dot = () => x.addDot(...[a, b].map((type) => loadNarrow(type, (4 * lanes) / elementBytes(type))));
        choices.push(dot, dot, dot);
      }
      return pick(choices)();
    }

    function store(element, values, saturate) {
      const count = partial(values.length * values[0].lanes);
      output[element].store(task.mul(taskLength).add(used[element]).add(index(1)), values, { count, saturate });
      used[element] += count + 2;
    }

    function observe(x) {
      if (stored.includes(x.element)) store(x.element, [canonical(x)]);
      else store("i32", [x.to("i32")]);
    }

    function nested(...values) {
      const outer = [pool, variables];
      [pool, variables] = [[...pool, ...values], [...variables]];
      for (let i = 1 + below(4); i > 0 && budget > 0; i--) statement();
      [pool, variables] = outer;
    }

    function statement() {
      budget--;
      const element = pick(["i32", ...wide]);
      const lanes = pick([...laneCounts(element), laneCounts(element).at(-1)]);
      const i32Lanes = pick(laneCounts("i32"));
      const keep = (x) => {
        pool.push(x);
        if (below(5)) observe(x);
      };
      const evaluate = () => keep(compute(element, lanes));
      const view = () => scratch.as(pick(gpu && scratchElement === "i32" ? ["i32"] : ["i32", ...NARROW]));
      const choices = [
        ...Array(10).fill(evaluate),
        () => {
          const values = Array.from({ length: 1 + below(4) }, () => some("i32", i32Lanes));
          store(pick(["i32", ...narrow, ...narrow]), values, below(2) === 0);
        },
        () => {
          view().store(index(3), some("i32", i32Lanes), { count: partial(i32Lanes), saturate: below(2) === 0 });
          keep(view().load(index(3), i32Lanes));
        },
        () => keep(output.i32.load(task.mul(taskLength).add(index(used.i32)), i32Lanes)),
        () => variables.push(k.variable(some(element, lanes))),
        () => {
          const variable = pick(variables);
          const x = variable?.get();
          if (!x) return;
          variable.set(x.element === "bool" ? x.not() : x.add(some(x.element, x.lanes)));
          keep(pick([x, variable.get()]));
        },
        () => k.if(some("bool", 1), nested, below(2) ? nested : undefined),
        () =>
          k.loop({ from: pick([0, -2, index(2)]), to: pick([vary(5), index(4)]), step: vary(1 + below(3), 1) }, nested),
        () => {
          const left = k.variable(some("i32", 1).and(3));
          k.while(
            () => left.get().gt(0),
            () => {
              nested(left.get());
              left.set(left.get().sub(1));
            },
          );
        },
      ];
      if (mostLanes > 1 && !gpu) {
        const type = pick(NARROW);
        choices.push(() => store(type, [loadNarrow(type, pick(laneCounts(type).slice(1)))]));
      }
      pick(choices)();
    }

    while (budget > 0) statement();
    for (const variable of variables.slice(0, 3)) observe(variable.get());
  }

  const kernel = defineKernel(`random ${seed}`, (k) => {
    const [input, output] = ["input", "output"].map((role) =>
      Object.fromEntries(stored.map((element) => [element, k[role](element, element)])),
    );
    k.parallel(TASKS - (variant % 2), (task) => build(k, task, input, output));
  });
  return {
    kernel,
    arrays: [
      ...inputs,
      ...stored.map((element) => new ARRAYS[element](TASKS * taskLength).fill(/[iu]64/.test(element) ? 1n : 1)),
    ],
  };
}
