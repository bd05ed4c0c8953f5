import { constant, type Value } from "@kernlet/kerngen";
import { map } from "../layout/map.ts";
import { requireShape, requireType } from "../operator/checks.ts";
import { quotientUp, type Size } from "../sizes/arithmetic.ts";
import { parallel } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { sizesAsOperand } from "./sizes.ts";

// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw. A block of four words is a function of its position alone, so
// threads can share the work in any way. A generator is three uint64s: a key, a stream, and the next block's position.

const ROUNDS = 10;
const MULTIPLIERS = [0xd2511f53, 0xcd9e8d57];
const KEY_STEPS = [0x9e3779b9, 0xbb67ae85];

/** The low and the high word of a u64. */
function halves(x: Value): Value[] {
  return [x.to("u32"), x.shr(32).to("u32")];
}

function scramble(counter: readonly Value[], key: readonly Value[]): readonly Value[] {
  let words = counter;
  for (let round = 0; round < ROUNDS; round++) {
    const [a, b] = MULTIPLIERS.map((factor, i) => halves(words[2 * i].to("u64").mul(factor)));
    const keys = key.map((word, i) => word.add(constant("u32", (round * KEY_STEPS[i]) % 2 ** 32)));
    words = [b[1].xor(words[1]).xor(keys[0]), b[0], a[1].xor(words[3]).xor(keys[1]), a[0]];
  }
  return words;
}

/**
 * At least `count` random uint32s, and the generator that comes after them.
 * @param blocks How far that one has moved on, if further than it must.
 */
export function randomWords(
  trace: Trace,
  generator: Operand,
  count: Size,
  blocks: Size = quotientUp(count, 4),
): [words: Operand, next: Operand] {
  requireType("the generator", generator, "uint64");
  requireShape("the generator", generator, [3]);
  const words = newOperand({ dtype: "uint32", shape: [quotientUp(count, 4), 4] });
  trace.kernel({
    name: "philox",
    inputs: [generator],
    outputs: [words],
    build(k, [state, result]) {
      const [key, stream, start] = [0, 1, 2].map((field) => state.load(field));
      parallel(k, words.shape[0], (block) => {
        const counter = [start.add(block.to("u64")), stream].flatMap(halves);
        result.store(block.mul(4), scramble(counter, halves(key)));
      });
    },
  });
  const step = sizesAsOperand(trace, "int64", [3], [0, 0, blocks]);
  return [words, map(trace, [generator, step], generator, (field, distance) => field.add(distance.to("u64")))];
}
