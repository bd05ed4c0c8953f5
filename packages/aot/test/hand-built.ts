// Programs that use each part of the runtime's program type, written with no compiler.
import { defineKernel } from "@kernlet/kerngen";

const int32 = (...shape) => ({ dtype: "int32", shape });
const port = (name, type, position = 0) => ({ name, ...type, position });

function call(code, kernel, parameters, more = {}) {
  const places = parameters.map((place) => (typeof place === "number" ? { offset: place } : place));
  return {
    kernel: code.add(kernel),
    tasks: 1,
    parameters: places,
    label: kernel.name,
    multiplyAdds: 0,
    bytes: 0,
    ...more,
  };
}

const kernels = (run) => ({ kind: "kernels", code: new Uint8Array(), scratchBytes: 0, constants: [], ...run });

function modelOf(program, inputs, outputs, more = {}) {
  return { functions: [program], main: { callee: 0, inputs, outputs }, signatures: [], state: [], setup: [], ...more };
}

/** A kernel that replaces an int32 by a function of it. */
const update = (name, next) =>
  defineKernel(name, (k) => {
    const x = k.output("x", "i32");
    x.store(0, next(x.load(0)));
  });

/** A kernel that sets a bool by a test of an int32. */
const ask = (name, holds) =>
  defineKernel(name, (k) => {
    const [x, flag] = [k.input("x", "i32"), k.output("flag", "bool")];
    flag.store(0, holds(x.load(0)));
  });

/** Counts the steps of the Collatz sequence from `n` to 1, in one run of kernels: 111 from 27. */
export function collatz(code) {
  // The flags are neighbours, so that reading more than a byte of one would show.
  const [n, steps, goesOn, isOdd] = [0, 64, 128, 129];
  const calls = [
    call(
      code,
      update("clear", (x) => x.mul(0)),
      [steps],
    ),
    call(
      code,
      ask("goes_on", (x) => x.gt(1)),
      [n, goesOn],
    ),
    call(
      code,
      ask("is_odd", (x) => x.and(1).eq(1)),
      [n, isOdd],
    ),
    call(
      code,
      update("triple", (x) => x.mul(3).add(1)),
      [n],
    ),
    call(
      code,
      update("halve", (x) => x.div(2)),
      [n],
    ),
    call(
      code,
      update("count", (x) => x.add(1)),
      [steps],
    ),
  ];
  const step = { kind: "if", flag: { offset: isOdd }, ifTrue: [3], ifFalse: [4] };
  const run = kernels({
    arenaBytes: 192,
    calls,
    flow: [0, { kind: "while", label: "WHILE", head: [1], flag: { offset: goesOn }, body: [2, step, 5] }],
    inputs: [{ register: 0, offset: n }],
    outputs: [{ register: 1, offset: steps, type: int32() }],
  });
  return modelOf({ instructions: [run], results: [{ register: 1 }] }, [port("n", int32())], [port("steps", int32())]);
}

/** Runs {@link collatz} on `n` three times, in a loop that is an instruction. */
export function collatzThrice(code) {
  const {
    functions: [
      {
        instructions: [steps],
      },
    ],
  } = collatz(code);
  const counter = (kernel, parameters, output) =>
    kernels({
      arenaBytes: 128,
      calls: [call(code, kernel, parameters)],
      inputs: [{ register: 2, offset: 0 }],
      outputs: [{ register: 3, ...output }],
    });
  const condition = {
    instructions: [
      counter(
        ask("again", (x) => x.lt(3)),
        [0, 64],
        { offset: 64, type: { dtype: "bool", shape: [] } },
      ),
    ],
    results: [{ register: 3 }],
  };
  const body = {
    instructions: [
      steps,
      counter(
        update("next", (x) => x.add(1)),
        [0],
        { offset: 0, type: int32() },
      ),
    ],
    results: [{ register: 0 }, { register: 1 }, { register: 3 }],
  };
  const zero = { constant: { ...int32(), data: Int32Array.of(0) } };
  const loop = {
    kind: "while",
    label: "OUTER",
    condition,
    body,
    inputs: [{ register: 0 }, zero, zero],
    outputs: [1, 2, 3],
  };
  return modelOf({ instructions: [loop], results: [{ register: 2 }] }, [port("n", int32())], [port("steps", int32())]);
}

/** Takes its count and its factor as sizes, and has scratch memory, whose address follows theirs in C. */
const scale = defineKernel("scale", (k) => {
  const [x, y, sizes] = [k.input("x", "i32"), k.output("y", "i32"), k.input("sizes", "i32")];
  const kept = k.scratch("i32", 1);
  kept.store(0, sizes.load(1));
  k.loop(sizes.load(0), (i) => y.store(i, x.load(i).mul(kept.load(0))));
});

/** Multiplies three numbers by -7, with sizes that are plain numbers. */
export function fixedSizes(code) {
  const run = kernels({
    arenaBytes: 128,
    scratchBytes: 64,
    calls: [
      call(
        code,
        scale,
        [
          { buffer: 0, offset: 0 },
          { buffer: 1, offset: 64 },
        ],
        { sizes: [3, -7] },
      ),
    ],
    inputs: [{ register: 0, buffer: 0, offset: 0 }],
    outputs: [{ register: 1, buffer: 1, offset: 64, type: int32(3) }],
  });
  return modelOf({ instructions: [run], results: [{ register: 1 }] }, [port("x", int32(3))], [port("y", int32(3))]);
}

/** Multiplies up to 100 numbers by half of the square of their count, rounded down. */
export function openSizes(code) {
  const formulas = [
    { argument: 0, axis: 0 },
    { terms: [[4, 0]], divisor: 1 },
    { terms: [[1, 0, 0]], divisor: 2 },
    { terms: [[100], [-1, 0]], divisor: 1 },
  ];
  const [length, bytes, factor] = [0, 1, 2].map((formula) => ({ formula }));
  const [x, y] = [0, 1].map((buffer) => ({ buffer, offset: 0 }));
  const run = kernels({
    arenaBytes: 0,
    scratchBytes: 64,
    layout: [
      { bytes, above: [] },
      { bytes, above: [0] },
    ],
    calls: [
      call(code, scale, [x, y], {
        sizes: [length, factor],
        label: "CAST + MUL",
        operator: "MUL",
        multiplyAdds: length,
      }),
    ],
    inputs: [{ register: 0, ...x }],
    outputs: [{ register: 1, ...y, type: int32(length) }],
  });
  const program = {
    sizing: { formulas, guards: [3] },
    instructions: [run],
    results: [{ register: 1, type: int32(length) }],
  };
  return modelOf(program, [port("x", int32(-1))], [port("y", int32(-1))]);
}

/** Fails if the first of three numbers is not 0, and names the other two. */
export function failing(code) {
  const failure = { buffer: 0, offset: 64, code: "IndexOutOfRange", message: 'index {} is outside "{}" */' };
  const run = kernels({
    arenaBytes: 128,
    calls: [
      call(
        code,
        update("check", (x) => x.abs()),
        [64],
        { failure },
      ),
    ],
    inputs: [{ register: 0, buffer: 0, offset: 64 }],
    outputs: [],
  });
  return modelOf({ instructions: [run], results: [{ register: 0 }] }, [port("x", int32(3))], [port("y", int32(3))]);
}

/** Copies a list's first item to its last, in place: the list is both of the kernel's parameters. */
export function inPlace(code) {
  const append = defineKernel("append", (k) => {
    const [before, after] = [k.input("before", "i32"), k.output("after", "i32")];
    after.store(2, before.load(0));
  });
  const run = kernels({
    arenaBytes: 64,
    calls: [call(code, append, [0, 0])],
    inputs: [{ register: 0, offset: 0 }],
    outputs: [{ register: 1, offset: 0, type: int32(3) }],
  });
  return modelOf({ instructions: [run], results: [{ register: 1 }] }, [port("x", int32(3))], [port("y", int32(3))]);
}

/**
 * Gives the input of the run before, at first 5. Its other variable has no value.
 * @param unassigned What a run leaves in that one.
 */
export function delay(unassigned = { register: 1 }) {
  const five = { constant: { ...int32(), data: Int32Array.of(5) } };
  const program = { instructions: [], results: [{ register: 2 }, unassigned, { register: 0 }] };
  return modelOf(program, [port("x", int32())], [port("y", int32())], {
    state: [
      { name: "variable unused", initial: null },
      { name: "variable last", initial: null, isTable: false },
    ],
    setup: [{ instructions: [], results: [{ constant: null }, five] }],
  });
}
