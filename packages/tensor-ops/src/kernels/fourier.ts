import { constant, type KernelBuffer, type KernelBuilder, type Value, vector } from "@kernlet/kerngen";
import { lesser, minus, quotientUp, type Size, times } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { type Crew, type Crews, withCrews } from "../trace/crew.ts";
import { coordinatesOf, indexOf, offsetOf } from "../trace/loops.ts";
import { deriveConstant, newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The most points that an operator may ask for. */
export const LONGEST_TRANSFORM = 2 ** 24;
/** Longer signals are transformed one at a time, to bound the scratch memory. */
const LONGEST_SHARED = 2 ** 16;
/** With the odd ones first, the middle term takes only additions, so that of a real signal is exactly real. */
const RADICES = [7, 5, 3, 4, 2];

/** A real and an imaginary part. */
type Complex = readonly Value[];

/** Room for twice `length` complex numbers, with one signal in each lane. */
interface Work {
  load(at: Value): Complex;
  store(at: Value, parts: Complex): void;
}

/** The radices of the passes for a length, if it has no large prime factor. */
export function radicesOf(length: number): number[] | undefined {
  if (length === 1) return [];
  const radix = RADICES.find((radix) => length % radix === 0);
  const rest = radix && radicesOf(length / radix);
  return rest ? [radix, ...rest] : undefined;
}

/** The cosine of some turns, exact at each quarter. */
function cosine(turns: number): number {
  return Math.abs(turns * 4) % 2 === 1 ? 0 : Math.cos(2 * Math.PI * turns);
}

/** `first + sum(terms[i] * factor(i))`, with no work for factors of 0, 1 and -1. */
function weighted(terms: readonly Value[], factor: (i: number) => number, first?: Value): Value | undefined {
  return terms.reduce((sum: Value | undefined, term, i) => {
    const by = factor(i);
    if (by === 0) return sum;
    if (!sum) return by === 1 ? term : term.mul(by);
    return by === 1 ? sum.add(term) : by === -1 ? sum.sub(term) : term.mulAdd(by, sum);
  }, first);
}

/** The transform of a few points. Points and terms that mirror each other share their products. */
function butterfly(points: readonly Complex[]): Complex[] {
  const radix = points.length;
  const half = points.slice(1, radix / 2 + 1);
  const mirror = (i: number, part: number): Value => points[radix - 1 - i][part];
  const sums = [0, 1].map((part) => half.map((a, i) => (2 * i + 2 === radix ? a[part] : a[part].add(mirror(i, part)))));
  const differences = [0, 1].map((part) => half.map((a, i) => a[part].sub(mirror(i, part))));
  const terms: Complex[] = [];
  for (let term = 0; term <= radix / 2; term++) {
    const turns = (i: number): number => (((i + 1) * term) % radix) / radix;
    const [a, b] = sums.map((own, part) => weighted(own, (i) => cosine(turns(i)), points[0][part]) as Value);
    const [c, d] = differences.map((own) => weighted(own, (i) => cosine(turns(i) - 0.25)));
    terms[term] = c && d ? [a.add(d), b.sub(c)] : [a, b];
    if (c && d) terms[radix - term] = [a.sub(d), b.add(c)];
  }
  return terms;
}

/** Stockham's passes, which swap the halves of `work` and need no reordering. Returns where the result starts. */
function transform(k: KernelBuilder, crew: Crew, work: Work, roots: KernelBuffer, length: number): number {
  let [from, span] = [0, 1];
  for (const radix of radicesOf(length) ?? []) {
    const [step, to] = [length / radix, length - from];
    // The butterflies of a span have the same twiddles, which a lone thread loads once.
    const run = crew.isAlone ? span : 1;
    crew.share({ to: step, step: run }, (first) => {
      const skipped = run === span ? 0 : first.rem(span);
      const turn = first.sub(skipped);
      const twiddles = Array.from({ length: radix }, (_, i) =>
        [0, 1].map((part) => roots.load(turn.mul(2 * i).add(part))),
      );
      k.loop(run, (next) => {
        const at = next.add(skipped);
        const points = twiddles.map((_, i) => work.load(turn.add(at).add(from + i * step)));
        butterfly(points).forEach(([real, imaginary], i) => {
          const [cos, sin] = twiddles[i];
          const isTurned = i > 0 && span < step;
          work.store(
            turn
              .mul(radix)
              .add(at)
              .add(to + i * span),
            isTurned
              ? [real.mulAdd(cos, imaginary.mul(sin)), imaginary.mul(cos).sub(real.mul(sin))]
              : [real, imaginary],
          );
        });
      });
    });
    [from, span] = [to, span * radix];
  }
  return from;
}

/**
 * The first `kept` terms of the discrete Fourier transform along one axis of a float32 or complex64 tensor, or of its
 * inverse. The axis is first cut or padded with zeros to `length`, for which there must be {@link radicesOf}.
 */
export function fourier<S extends Size>(
  trace: Trace,
  input: Operand<S>,
  axis: number,
  length: number,
  kept: number,
  isInverse = false,
): Operand<S> {
  const output = newOperand({ dtype: "complex64", shape: input.shape.with(axis, kept as S) });
  const size = input.shape[axis];
  const [outer, inner] = [input.shape.slice(0, axis), input.shape.slice(axis + 1)].map(countOf);
  const signals = times(outer, inner);
  const given = lesser(size, length);
  const lanes = signals === 1 || length > LONGEST_SHARED ? 1 : trace.target.lanes;
  const parts = input.dtype === "complex64" ? 2 : 1;
  const roots = deriveConstant([], "roots", { dtype: "float32", shape: [length, 2] }, (table) => {
    for (let i = 0; i < 2 * length; i++) table[i] = cosine((i >> 1) / length - (i % 2) / 4);
  });
  const write = (k: KernelBuilder, buffers: readonly KernelBuffer[], crews: Crews): void => {
    const [source, table, result] = buffers.map((buffer) => buffer.as("f32"));
    // The inverse is the same transform between exchanges of the parts.
    const exchanged = (value: Complex): Complex => (isInverse ? value.toReversed() : value);
    const zero = constant("f32", 0, lanes);
    crews(k, quotientUp(signals, lanes), (task, crew) => {
      const scratch = crew.memory("f32", 4 * length * lanes);
      const work: Work = {
        load: (at) => [0, lanes].map((part) => scratch.load(at.mul(2 * lanes).add(part), lanes)),
        store: (at, values) => scratch.store(at.mul(2 * lanes), values),
      };
      // Lanes past the last signal repeat it.
      const places = Array.from({ length: lanes }, (_, lane) =>
        coordinatesOf(
          task
            .mul(lanes)
            .add(lane)
            .min(indexOf(minus(signals, 1))),
          [outer, inner],
        ),
      );
      const indices = (at: Value, count: Size): Value[] =>
        places.map((place) => offsetOf([...place, at], [times(count, inner), 1, inner]));
      crew.share(indexOf(given), (at) => {
        const read = (part: number): Value => vector(indices(at, size).map((i) => source.load(i.mul(parts).add(part))));
        work.store(at, exchanged([read(0), parts === 2 ? read(1) : zero]));
      });
      crew.share({ from: indexOf(given), to: length }, (at) => work.store(at, [zero, zero]));
      const start = transform(k, crew, work, table, length);
      crew.share(kept, (at) => {
        const [real, imaginary] = exchanged(work.load(at.add(start))).map((x) => (isInverse ? x.div(length) : x));
        for (const [lane, i] of indices(at, kept).entries())
          result.store(i.mul(2), [real.lane(lane), imaginary.lane(lane)]);
      });
    });
  };
  withCrews(trace, (crews) =>
    trace.kernel({
      name: "fourier",
      inputs: [input, roots],
      outputs: [output],
      build: (k, buffers) => write(k, buffers, crews),
    }),
  );
  return output;
}
