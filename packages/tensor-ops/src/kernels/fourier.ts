import { constant, type KernelBuffer, type KernelBuilder, type Value, vector } from "@kernlet/kerngen";
import { elementCount } from "@kernlet/tensor-types";
import { coordinatesOf } from "../trace/loops.ts";
import { deriveConstant, type FixedOperand, newOperand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The most points that an operator may ask for. */
export const LONGEST_TRANSFORM = 2 ** 24;
/** Longer signals are transformed one at a time, to bound the scratch memory. */
const LONGEST_SHARED = 2 ** 16;

/** Room for twice `length` complex numbers, with one signal in each lane. */
interface Work {
  load(at: Value): Value[];
  store(at: Value, parts: readonly Value[]): void;
}

/** Stockham's radix-2 passes, which swap the halves of `work` and need no bit reversal. Returns where the result starts. */
function transform(k: KernelBuilder, work: Work, roots: KernelBuffer, length: number): number {
  const passes = Math.log2(length);
  k.loop(passes, (pass) => {
    const span = constant("i32", 1).shl(pass);
    const from = pass.and(1).mul(length);
    k.loop(length / 2, (pair) => {
      const turn = pair.and(span.neg());
      const [cos, sin] = [0, 1].map((part) => roots.load(turn.mul(2).add(part)));
      const [a, b] = [0, length / 2].map((half) => work.load(from.add(pair).add(half)));
      const [real, imaginary] = a.map((part, i) => part.sub(b[i]));
      const to = from.xor(length).add(pair).add(turn);
      work.store(to, [a[0].add(b[0]), a[1].add(b[1])]);
      work.store(to.add(span), [real.mulAdd(cos, imaginary.mul(sin)), imaginary.mul(cos).sub(real.mul(sin))]);
    });
  });
  return (passes % 2) * length;
}

/**
 * The first `kept` terms of the discrete Fourier transform along one axis of a float32 or complex64 tensor.
 * The axis is first cut or padded with zeros to `length`, a power of two.
 */
export function fourier(trace: Trace, input: FixedOperand, axis: number, length: number, kept: number): FixedOperand {
  const output = newOperand({ dtype: "complex64", shape: input.shape.with(axis, kept) });
  const size = input.shape[axis];
  const [outer, inner] = [input.shape.slice(0, axis), input.shape.slice(axis + 1)].map(elementCount);
  const signals = outer * inner;
  const lanes = signals === 1 || length > LONGEST_SHARED ? 1 : trace.target.lanes;
  const parts = input.dtype === "complex64" ? 2 : 1;
  const roots = deriveConstant([], "roots", { dtype: "float32", shape: [length] }, (table) => {
    for (let i = 0; i < length; i++) table[i] = (i % 2 ? Math.sin : Math.cos)((Math.PI * (i & ~1)) / length);
  });
  trace.kernel({
    name: "fourier",
    inputs: [input, roots],
    outputs: [output],
    build(k, buffers) {
      const [source, table, result] = buffers.map((buffer) => buffer.as("f32"));
      const scratch = k.scratch("f32", 4 * length * lanes);
      const work: Work = {
        load: (at) => [0, lanes].map((part) => scratch.load(at.mul(2 * lanes).add(part), lanes)),
        store: (at, values) => scratch.store(at.mul(2 * lanes), values),
      };
      const zero = constant("f32", 0, lanes);
      k.parallel(Math.ceil(signals / lanes), (task) => {
        // Lanes past the last signal repeat it.
        const places = Array.from({ length: lanes }, (_, lane) =>
          coordinatesOf(
            task
              .mul(lanes)
              .add(lane)
              .min(signals - 1),
            [outer, inner],
          ),
        );
        const indices = (at: Value, count: number): Value[] =>
          places.map(([slice, column]) =>
            slice
              .mul(count * inner)
              .add(column)
              .add(at.mul(inner)),
          );
        k.loop(Math.min(size, length), (at) => {
          const read = (part: number): Value =>
            vector(indices(at, size).map((i) => source.load(i.mul(parts).add(part))));
          work.store(at, [read(0), parts === 2 ? read(1) : zero]);
        });
        k.loop({ from: size, to: length }, (at) => work.store(at, [zero, zero]));
        const start = transform(k, work, table, length);
        k.loop(kept, (at) => {
          const [real, imaginary] = work.load(at.add(start));
          for (const [lane, i] of indices(at, kept).entries())
            result.store(i.mul(2), [real.lane(lane), imaginary.lane(lane)]);
        });
      });
    },
  });
  return output;
}
