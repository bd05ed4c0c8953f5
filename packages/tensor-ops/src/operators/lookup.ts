import { elementCount, formatShape, type TensorType } from "@kernlet/tensor-types";
import { projectByHash } from "../host/hash-projection.ts";
import { listGrams, pickStrings } from "../host/text.ts";
import { lookUpRows } from "../kernels/hashtable.ts";
import {
  invalidArgument,
  invalidShape,
  requireIntegers,
  requireRank,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";

const LONGEST_GRAM = 256;

function requireElements({ shape }: TensorType): void {
  if (elementCount(shape) === 0) throw invalidShape(`the input must not be empty, got ${formatShape(shape)}`);
}

/** Finds each lookup among strictly ascending keys. Gives its row of the table or zeros, and whether it was found. */
export const hashtableLookup = defineOperator(
  "hashtableLookup",
  ["lookups", "keys", "table"],
  (trace, [lookups, keys, table]) => {
    const [rows, hits] = lookUpRows(trace, lookups, keys, table);
    if (table.dtype !== "string") return [rows, hits] as const;
    return [trace.host(pickStrings, [table, rows], null, [{ dtype: "string", shape: rows.shape }])[0], hits] as const;
  },
);

/** The options of {@link hashProjection}. */
export interface HashProjectionOptions {
  /** Packs each function's bits into one number, plus `function * 2^bits`, instead of giving them one by one. */
  readonly sparse?: boolean;
}

/** Locality-sensitive hashing: projects the input's rows onto one bit for each seed of `[functions, bits]`. */
export const hashProjection = defineOperator(
  "hashProjection",
  ["seeds", "input", "weights?"],
  (trace, [seeds, input, weights], { sparse = false }: HashProjectionOptions) => {
    requireType("the seeds", seeds, "float32");
    requireRank("the seeds", seeds, 2);
    requireRank("the input", input, 1, Infinity);
    requireElements(input);
    const [functions, bits] = seeds.shape;
    if (bits > 32) throw invalidShape(`a hash function may have at most 32 bits, got ${bits}`);
    if (weights) {
      requireType("the weights", weights, "float32");
      requireShape("the weights", weights, [input.shape[0]]);
    }
    const type = { dtype: "int32", shape: [sparse ? functions : functions * bits] } as const;
    return trace.host(projectByHash, weights ? [seeds, input, weights] : [seeds, input], { sparse }, [type])[0];
  },
  { options: ["sparse"] },
);

/** The options of {@link skipGrams}. */
export interface SkipGramOptions {
  /** The words in an n-gram: 2 by default, and at most 256. */
  readonly size?: number;
  /** The most words that may be left out between two of them. 0 by default. */
  readonly maxSkip?: number;
  /** Also gives the n-grams of fewer words. */
  readonly shorter?: boolean;
}

/** The n-grams of a sentence, which is split at white space. One that starts with white space loses its first word. */
export const skipGrams = defineOperator(
  "skipGrams",
  ["input"],
  (trace, [input], options: SkipGramOptions) => {
    const { size = 2, maxSkip = 0, shorter = false } = options;
    requireType("the input", input, "string");
    requireElements(input);
    requireIntegers("size", [size], 1, 1);
    requireIntegers("maxSkip", [maxSkip], 1, 0);
    if (size > LONGEST_GRAM) throw invalidArgument(`size may be at most ${LONGEST_GRAM}, got ${size}`);
    return trace.host(listGrams, [input], { size, maxSkip, shorter }, [{ dtype: "string", shape: [-1] }])[0];
  },
  { options: ["size", "maxSkip", "shorter"] },
);
