import type { Attributes, Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { integer, lengthAlong, takeAlong } from "../flow/lists.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import type { Argument } from "../reading/writer.ts";

const INPUTS = [
  "query",
  "key",
  "value",
  "mask",
  "pastKeys",
  "pastValues",
  "starts",
  "lengths",
  "capacity",
  "sinks",
] as const;
const STAGES = ["scaled", "capped", "masked", "weights"];

/** Gives the result, all keys, all values, and any scores that the options ask for. */
function attend(
  n: NodeReader,
  inputs: Partial<Record<(typeof INPUTS)[number], Argument>>,
  options: Attributes,
): Value[] {
  if (n.input().dtype !== "float32") throw new Unsupported(`the type ${n.input().dtype}`);
  const args = INPUTS.map((name) => inputs[name]);
  const scale = n.float("scale", 0) || undefined;
  return n.writer.node("attention", args, { scale, ...options }, Array(options.scores ? 4 : 3).fill("float32"));
}

/** A window's reach, where -1 stands for no end. */
function reachOf(n: NodeReader, name: string): number | undefined {
  const reach = n.int(name, -1);
  return reach === -1 ? undefined : reach;
}

/** Accepts attributes that are off, and refuses them otherwise. */
function requireOff(n: NodeReader, ...names: readonly string[]): void {
  for (const name of names) if (n.flag(name)) throw new Unsupported(name);
}

/** The position of the first query, if the last one is at the end of `lengths`. */
function startsOf(n: NodeReader, lengths: Value): Value {
  return n.op("subtract", [n.cast(lengths, "int64"), lengthAlong(n.writer, n.input(), -2)]);
}

function standard(n: NodeReader): Value[] {
  n.ignore("softmax_precision");
  const [query, key, value] = [0, 1, 2].map((position) => n.input(position));
  const [given, pastKeys, pastValues, lengths] = [3, 4, 5, 6].map((position) => n.optional(position));
  if (lengths && pastKeys) throw damaged("nonpad_kv_seqlen cannot go with a past");
  const mask = given && given.dtype !== "bool" ? n.cast(given, "float32") : given;
  const [mode, after] = [n.int("qk_matmul_output_mode", 0), reachOf(n, "right_window_size")];
  if (!STAGES[mode]) throw new Unsupported(`qk_matmul_output_mode ${mode}`);
  const options = {
    heads: n.int("q_num_heads", 0) || undefined,
    keyHeads: n.int("kv_num_heads", 0) || undefined,
    softcap: Math.max(n.float("softcap", 0), 0),
    before: reachOf(n, "left_window_size"),
    after: n.flag("is_causal") ? 0 : after,
    scores: n.wants(3) ? STAGES[mode] : undefined,
  };
  // Releases of ONNX swapped modes 1 and 2, and the order of capping and masking, within versions 23 and 24.
  const stagesDiffer = mask || lengths || options.softcap || options.after !== undefined;
  if (n.version < 25 && n.wants(3) && (mode === 1 || mode === 2) && stagesDiffer) {
    throw new Unsupported(`qk_matmul_output_mode ${mode}, which has two meanings before opset 25`);
  }
  const starts = lengths && startsOf(n, lengths);
  return attend(n, { query, key, value, mask, pastKeys, pastValues, starts, lengths }, options);
}

function rotate(n: NodeReader, tablesAt: number, positions: Value | undefined): Value {
  const [heads, width] = ["num_heads", "rotary_embedding_dim"].map((name) => n.int(name, 0) || undefined);
  const args = [n.input(), n.input(tablesAt), n.input(tablesAt + 1), positions];
  return n.op("rotaryEmbedding", args, { heads, width, interleaved: n.flag("interleaved") });
}

/** The query, key and value that lie side by side in one input, with these numbers of heads. */
function unpackHeads(n: NodeReader, counts: readonly number[]): Value[] {
  const reshape = (input: Value, ...rest: number[]): Value =>
    n.op("reshape", [input, [0, 0, ...rest]], { keepsAtZero: true });
  const all = reshape(n.input(), counts[0] + counts[1] + counts[2], -1);
  const parts = n.writer.node("split", [all, [2], counts], {}, Array(3).fill(all.dtype));
  return parts.map((part) => reshape(part, -1));
}

/** In a first prompt, only the very first of GroupQueryAttention's positions counts, and the others follow on it. */
function positionsOf(n: NodeReader, ids: Value): Value {
  const [w, length] = [n.writer, lengthAlong(n.writer, n.input(), 1)];
  const first = (): Value => n.op("gather", [n.op("reshape", [ids, [-1]]), [0]]);
  return w.branch(
    n.op("equal", [n.cast(n.input(6), "int64"), length], {}, "bool"),
    () => [first()],
    () => [ids],
  )[0];
}

function grouped(n: NodeReader): Value[] {
  requireOff(n, "qk_output", "sliding_window_cache", "kv_cache_bit_width");
  for (const name of ["k_quant_type", "v_quant_type"]) n.choice(name, { NONE: true }, "NONE");
  n.ignore("qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon");
  const [heads, keyHeads] = [n.int("num_heads"), n.int("kv_num_heads")];
  if (!(heads > 0 && keyHeads > 0)) throw damaged(`there cannot be ${heads} and ${keyHeads} heads`);
  const parts = n.optional(1) ? [0, 1, 2].map((at) => n.input(at)) : unpackHeads(n, [heads, keyHeads, keyHeads]);
  const lengths = n.op("add", [n.op("reshape", [n.input(5), [-1]]), 1]);
  // A first prompt is padded on the right, so its shorter rows start at 0 too.
  const starts = n.op("maximum", [startsOf(n, lengths), 0]);
  const [cosines, sines, ids] = [7, 8, 9].map((position) => n.optional(position));
  const positions = ids ? positionsOf(n, ids) : starts;
  const [rotates, interleaved] = [n.flag("do_rotary"), n.flag("rotary_interleaved")];
  const [query, key] = [heads, keyHeads].map((own, i) =>
    rotates ? n.op("rotaryEmbedding", [parts[i], cosines, sines, positions], { heads: own, interleaved }) : parts[i],
  );
  const [pastKeys, pastValues, mask, given] = [3, 4, 10, 11].map((position) => n.optional(position));
  const zero = n.int("smooth_softmax", 0) === 1 ? n.writer.constant(tensor("float32", [], [0])) : undefined;
  const inputs = { query, key, value: parts[2], mask, pastKeys, pastValues, starts, lengths, capacity: n.input(6) };
  const window = reachOf(n, "local_window_size");
  const options = {
    heads,
    keyHeads,
    softcap: Math.max(n.float("softcap", 0), 0),
    // This window counts the query's own position.
    before: window === undefined ? window : window - 1,
    after: n.flag("causal", true) ? 0 : undefined,
  };
  return attend(n, { ...inputs, sinks: given ?? zero }, options);
}

/**
 * What MultiHeadAttention and ONNX Runtime's own Attention share.
 * @param padding Says which keys count.
 * @param bias Is added to the scores.
 */
function multiHead(n: NodeReader, parts: readonly (Value | undefined)[], padding?: Value, bias?: Value): Value[] {
  const [w, [query, key, value, pastKeys, pastValues]] = [n.writer, parts];
  const [heads, penalty] = [n.int("num_heads"), n.float("mask_filter_value", -10000)];
  let mask = bias;
  if (padding && key) {
    const keys = n.op("add", [lengthAlong(w, key, -2), pastKeys ? lengthAlong(w, pastKeys, 2) : 0]);
    const penalties = n.op(
      "paddingMask",
      [padding, n.op("stack", [lengthAlong(w, key), keys])],
      { penalty },
      "float32",
    );
    mask = bias ? n.op("add", [penalties, bias]) : penalties;
  }
  const upTo = (after?: number): Value[] =>
    attend(n, { query, key, value, mask, pastKeys, pastValues }, { heads, keyHeads: heads, after });
  if (!n.flag("unidirectional")) return upTo();
  // A single query sees all keys, also where the caller has joined them to a cache of its own.
  return w.branch(n.op("equal", [lengthAlong(w, n.input(), 1), 1], {}, "bool"), upTo, () => upTo(0));
}

export const attention: Rows = {
  Attention: standard,
  RotaryEmbedding: (n) => rotate(n, 1, n.optional(3)),
  "com.microsoft.Attention"(n) {
    requireOff(n, "do_rotary", "past_present_share_buffer");
    n.ignore("rotary_embedding_dim");
    const [w, bias, past] = [n.writer, n.optional(2), n.optional(4)];
    const product = n.op("matmul", [n.input(0), n.input(1)]);
    const args = [bias ? n.op("add", [product, bias]) : product, [2], n.maybeInts("qkv_hidden_sizes")];
    const parts = w.node("split", args, { count: 3 }, Array(3).fill(product.dtype));
    const cache = [0, 1].map((half) => past && takeAlong(w, past, integer(w, half)));
    const [output, ...present] = multiHead(n, [...parts, ...cache], n.optional(3), n.optional(5));
    return n.wants(1) ? [output, n.op("stack", present)] : output;
  },
  "com.microsoft.GroupQueryAttention": grouped,
  "com.microsoft.MultiHeadAttention"(n) {
    if (!n.optional(2)) throw new Unsupported("packed inputs");
    const [given, bias] = [[0, 1, 2].map((position) => n.input(position)), n.optional(3)];
    const parts = bias ? n.writer.node("addProjectionBias", [bias, ...given], {}, Array(3).fill(bias.dtype)) : given;
    return multiHead(n, [...parts, n.optional(6), n.optional(7)], n.optional(4), n.optional(5));
  },
  "com.microsoft.RotaryEmbedding"(n) {
    requireOff(n, "is_packed_batching");
    if (n.float("scale", 1) !== 1) throw new Unsupported("scale");
    return rotate(n, 2, n.input(1));
  },
};
