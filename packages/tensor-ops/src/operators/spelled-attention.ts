// Attention as exporters write it: two products with a softmax between them.
import { tensor } from "@kernlet/tensor-types";
import { sizesAsOperand } from "../kernels/sizes.ts";
import { viewed } from "../layout/copy.ts";
import { liesInOrder } from "../layout/in-order.ts";
import { permute } from "../layout/permute.ts";
import { invalidArgument } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { attend } from "../schedules/attention/attend.ts";
import { atLeast, equal, isFixed, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, equalShapes, type Sizes } from "../sizes/shapes.ts";
import type { Attention } from "../trace/backend.ts";
import { constantOf, constantValue, isConstant, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { stridedOf } from "../trace/views.ts";
import { tanh } from "./activations.ts";
import { add, divide, multiply } from "./arithmetic.ts";
import { notEqual, select } from "./logic.ts";
import { matmul } from "./matrices.ts";
import { softmax } from "./normalization.ts";
import { reshape } from "./reshaping.ts";

/** Adding a score to a number this low leaves that number, so it can stand in for the score. */
const SWAMPING = -1e30;
/** Longer queries and values do not stay in a cache, and plain products are quicker. */
const LARGEST_SIZE = 1024;

/** What is done on the way to the softmax. Each takes a term, and the last two take a condition before it. `cap` is `tanh(x) * term`. */
type Change = "scaleQueries" | "scaleKeys" | "multiply" | "divide" | "cap" | "add" | "keepIf" | "replaceIf";
type Changes = readonly (readonly [change: Change, term: Operand, condition: Operand])[];
type Factors = readonly [queries: Operand, turnedKeys: Operand, values: Operand];

/** The options of {@link spelledAttention}. */
export interface SpelledAttentionOptions {
  readonly changes: readonly Change[];
  /** Those of the softmax. */
  readonly axis?: number;
  readonly flattens?: boolean;
  /** Replaces the weights that are NaN by 0. */
  readonly isGuarded?: boolean;
}

/** The shapes to which the scores are brought before the changes, and after them. */
type Spelling = SpelledAttentionOptions & { readonly split?: Sizes; readonly joined?: Sizes };

function applyChange(trace: Trace, scores: Operand, [change, term, condition]: Changes[number]): Operand {
  if (change === "cap") return multiply.on(trace, tanh.on(trace, scores)[0], term)[0];
  if (change === "keepIf") return select.on(trace, condition, scores, term)[0];
  if (change === "replaceIf") return select.on(trace, condition, term, scores)[0];
  return (change === "add" ? add : change === "divide" ? divide : multiply).on(trace, scores, term)[0];
}

function isScaling([change]: Changes[number]): boolean {
  return change.startsWith("scale");
}

/** The factors after the scalings among some changes. */
function scaled(trace: Trace, factors: Factors, changes: Changes): Factors {
  const [a, b] = ["scaleQueries", "scaleKeys"].map((name, i) =>
    changes.filter(([change]) => change === name).reduce((x, change) => applyChange(trace, x, change), factors[i]),
  );
  return [a, b, factors[2]];
}

function asWritten(trace: Trace, factors: Factors, changes: Changes, options: Spelling): Operand {
  const [[a, b, values], { axis, flattens, split, joined }] = [scaled(trace, factors, changes), options];
  const product = (left: Operand, right: Operand): Operand => matmul.on(trace, left, right, { takesVectors: true })[0];
  const under = (x: Operand, shape?: Sizes): Operand =>
    shape ? reshape.on(trace, x, sizesAsOperand(trace, "int64", [shape.length], shape), { keepsAtZero: true })[0] : x;
  const scores = changes.reduce(
    (x, change) => (isScaling(change) ? x : applyChange(trace, x, change)),
    under(product(a, b), split),
  );
  const [weights] = softmax.on(trace, under(scores, joined), { axis, flattens });
  if (!options.isGuarded) return product(weights, values);
  return product(select.on(trace, notEqual.on(trace, weights, weights)[0], 0, weights)[0], values);
}

function numberIn(term: Operand): number {
  return isConstant(term) && countOf(term.shape) === 1 ? Number(constantValue(term).data[0]) : NaN;
}

/** The changes as one factor, one cap and one mask, if they come to that. */
function scaleAndMask(
  trace: Trace,
  changes: Changes,
  scores: Sizes,
): Pick<Attention, "scale" | "softcap" | "mask"> | undefined {
  const fits = ({ shape }: Operand): boolean =>
    shape.length <= scores.length &&
    shape.every((size, axis) => size === 1 || equal(size, scores[axis + scores.length - shape.length]));
  let [scale, softcap, mask]: [number, number?, Operand?] = [1];
  for (const own of changes) {
    const [change, term, condition] = own;
    if (!fits(term) || !fits(condition)) return undefined;
    if (change === "add" && !mask) mask = term;
    else if (change === "add" || (change.endsWith("If") && numberIn(term) <= SWAMPING)) {
      mask = applyChange(trace, mask ?? constantOf(tensor("float32", [], [0])), own);
    } else if (mask || softcap !== undefined || change.endsWith("If")) return undefined;
    else scale *= change === "divide" ? 1 / numberIn(term) : numberIn(term);
    if (change === "cap") softcap = numberIn(term);
  }
  return Number.isFinite(Math.fround(scale)) && softcap !== 0 ? { scale, softcap, mask } : undefined;
}

/** Keys or values whose heads have been repeated for a group of queries, as they were before that. */
function unrepeated(trace: Trace, heads: Operand): Operand {
  const strided = stridedOf(heads);
  const { repeats } = strided.source.storage;
  if (repeats?.shape.length !== 5 || repeats.strides[2] !== 0 || !liesInOrder(strided)) return heads;
  const [batches, groups, members, ...matrix] = repeats.shape;
  const whole = [batches, times(groups, members), ...matrix];
  if (!heads.shape.every((size, axis) => size === whole[axis])) return heads;
  const original = { ...repeats, shape: repeats.shape.toSpliced(2, 1), strides: repeats.strides.toSpliced(2, 1) };
  return viewed(trace, original, heads);
}

function fused(
  trace: Trace,
  factors: Factors,
  changes: Changes,
  options: SpelledAttentionOptions,
): Operand | undefined {
  const [{ shape }, { axis = -1 }] = [factors[0], options];
  const rank = shape.length;
  if (rank < 3 || rank > 4 || (axis !== -1 && axis !== rank - 1)) return undefined;
  if (factors.some((own) => own.shape.length !== rank || own.dtype !== "float32" || isConstant(own))) return undefined;
  const withHeads = (own: Operand): Operand =>
    rank === 4 || own.shape.length < 3 ? own : reshaped(own, own.shape.toSpliced(1, 0, 1));
  const [queries, turned, values] = factors.map(withHeads);
  const [[batches, heads, , size], [, groups, count, valueSize]] = [queries.shape, values.shape];
  const isUsual = (own: Size): boolean => isFixed(own) && own > 0 && own <= LARGEST_SIZE;
  if (![heads, size, valueSize].every(isUsual) || (groups !== 1 && !equal(groups, heads)) || count === 0)
    return undefined;
  if (!equal(values.shape[0], batches) || !equalShapes(turned.shape, [batches, groups, size, count])) return undefined;
  const terms = scaleAndMask(trace, changes, shape.with(-1, count));
  if (!terms) return undefined;
  const given = [permute(trace, turned, [0, 1, 3, 2]), values];
  const originals = given.map((own) => unrepeated(trace, own));
  const [keys, ownValues] = originals[0].shape[1] === originals[1].shape[1] ? originals : given;
  const [mask, isUnguarded] = [terms.mask && withHeads(terms.mask), !options.isGuarded];
  const result = attend(trace, { ...terms, queries, keys, values: ownValues, mask, isUnguarded });
  return reshaped(result, shape.with(-1, valueSize));
}

/** Some exporters multiply stacks of all batches' heads, and part those only to add a mask. */
function fusedStacks(trace: Trace, factors: Factors, changes: Changes, options: Spelling): Operand | undefined {
  const [[a, b, values], { split, joined, axis = -1 }] = [factors, options];
  if (!split || !joined) return fused(trace, factors, changes, options);
  const stack = split.slice(0, 2);
  const isStack = ({ shape }: Operand): boolean => shape.length === 3 && equal(shape[0], countOf(stack));
  if (!split.every((size) => atLeast(size, 1)) || !factors.every(isStack) || (axis !== -1 && axis !== 2))
    return undefined;
  const scores = a.shape.with(2, b.shape[2]);
  if (!equalShapes(joined, scores) || !equalShapes(split.slice(2), scores.slice(1))) return undefined;
  const parted = (own: Operand): Operand => reshaped(own, [...stack, ...own.shape.slice(1)]);
  const result = fused(trace, [parted(a), parted(b), parted(values)], changes, { ...options, axis: -1 });
  return result && reshaped(result, a.shape.with(2, values.shape[2]));
}

/**
 * `softmax(a * b) * values` for any shapes, with `changes` on the way to the softmax, whose operands follow those three.
 * The changes are made under the shape `split`, and the softmax under `joined`, if those are given.
 * Where that is attention, it takes one step and holds no matrix of scores.
 */
export const spelledAttention = defineOpenOperator(
  "spelledAttention",
  ["split:sizes?", "joined:sizes?", "...operands"],
  (trace, [split, joined, [a, b, values, ...terms]], options: SpelledAttentionOptions) => {
    const changes = options.changes.map((change): Changes[number] => {
      const own = terms.splice(0, change.endsWith("If") ? 2 : 1);
      return [change, own[own.length - 1], own[0]];
    });
    if (!values || changes.some(([, term]) => !term)) throw invalidArgument("an operand is missing");
    const early = changes.filter((change) => isScaling(change) && Number.isNaN(numberIn(change[1])));
    const [factors, rest] = [scaled(trace, [a, b, values], early), changes.filter((change) => !early.includes(change))];
    const spelling = { ...options, split, joined };
    return fusedStacks(trace, factors, rest, spelling) ?? asWritten(trace, factors, rest, spelling);
  },
  { options: ["changes", "axis", "flattens", "isGuarded"] },
);
