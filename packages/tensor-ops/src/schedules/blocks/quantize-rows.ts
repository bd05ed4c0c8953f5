import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { roundToInteger } from "../../formulas/math.ts";
import { planned } from "../../layout/map.ts";
import { padWith } from "../../layout/pad.ts";
import { pin, type Size, times } from "../../sizes/arithmetic.ts";
import { parallel } from "../../trace/loops.ts";
import { newOperand, type Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { combineLanes } from "../reduce.ts";
import { type BlockLayout, rowWords } from "./layout.ts";

const MOST_LEVEL = 32767;
/** How much finer the levels of a second part are. */
const FINER = 32768;
/** Keeps the scales of a span of zeros from being subnormal, which is slow. */
const LEAST_REACH = 1e-24;

interface Plan extends BlockLayout {
  readonly rows: Size;
  readonly parts: number;
}

function writeQuantizing(k: KernelBuilder, [input, output]: readonly KernelBuffer[], _: unknown, plan: Plan): void {
  const { bits, span } = plan;
  const half = 16 / bits;
  const lanes = Math.min(plan.lanes, half, 4);
  parallel(k, times(plan.rows, plan.spans), (task) => {
    const [from, to] = [task.mul(span), task.mul(plan.parts * rowWords(plan))];
    // Compared as integers, a NaN is the greatest of all, and so reaches the scale and the results.
    const greatest = k.variable(constant("f32", LEAST_REACH, lanes).bitcast("i32"));
    k.loop({ to: span, step: lanes }, (at) =>
      greatest.set(greatest.get().max(input.as("i32").load(from.add(at), lanes).and(0x7fffffff))),
    );
    const reach = combineLanes(greatest.get(), (a, b) => a.max(b)).bitcast("f32");
    const factor = constant("f32", MOST_LEVEL).div(reach);
    for (let part = 0; part < plan.parts; part++) {
      const [sum, start] = [k.variable(constant("i32", 0, lanes)), to.add(part * rowWords(plan))];
      k.loop(span / (2 * half), (word) => {
        const level = (at: number): Value => {
          const real = input.load(from.add(word.mul(2 * half)).add(at), lanes).mul(factor);
          const whole = roundToInteger(real, 0);
          return part ? roundToInteger(real.sub(whole.to("f32")).mul(FINER), 0) : whole;
        };
        for (let at = 0; at < half; at += lanes) {
          const [low, high] = [level(at), level(at + half)];
          output.store(start.add(word.mul(half)).add(at), low.and(0xffff).or(high.shl(16)));
          sum.set(sum.get().add(low).add(high));
        }
      });
      output.store(start.add(span / 2), combineLanes(sum.get(), (a, b) => a.add(b)).mul(-(2 ** (bits - 1))));
      output.as("f32").store(start.add(span / 2 + 1), reach.div(MOST_LEVEL * FINER ** part));
    }
  });
}

/** What has been made of each input, since several products often take the same one. */
const made = new WeakMap<Trace, Map<string, Operand>>();

/**
 * Rounds rows to 16 bits, with a scale for each span. The error is at most 1.6e-5 of the span's largest number.
 * With two `parts`, each span is followed by that error, rounded in the same way.
 */
export function quantizeRows(trace: Trace, input: Operand, layout: BlockLayout, parts: number): Operand {
  const [[rows, depth], { bits, span, spans }] = [input.shape, layout];
  const known = made.get(trace) ?? new Map<string, Operand>();
  made.set(trace, known);
  const key = `${input.storage.id} ${depth} ${bits} ${span} ${parts}`;
  const found = known.get(key);
  if (found) return found;
  const output = newOperand({ dtype: "int32", shape: [rows, spans, parts, rowWords(layout)] });
  const whole = padWith(
    trace,
    input,
    [
      [0, 0],
      [0, spans * span - pin(depth)],
    ],
    0,
  );
  trace.kernel({
    name: "quantize",
    inputs: [whole],
    outputs: [output],
    ...planned("i32", writeQuantizing, { ...layout, rows, parts }),
  });
  known.set(key, output);
  return output;
}
