import type { TensorInfo } from "@kernlet/runtime";
import { formatType, KernletError, quote, type Tensor, tensor } from "@kernlet/tensor-types";
import type { DescribedModel } from "../described.ts";
import { invalid } from "../errors.ts";
import { type Scheme, schemeOf } from "./tokenizers.ts";

/** What a text became. */
export interface TextInputs {
  /** A tensor for each of the model's inputs, in their order. */
  readonly inputs: readonly Tensor[];
  /** What the ids stand for, with the tokenizer's own marks and without the padding. */
  readonly tokens: readonly string[];
  /** How many of them stand for a word that the vocabulary lacks. */
  readonly unknown: number;
  /** Whether the text had more tokens than the model takes. */
  readonly isCut: boolean;
}

type Role = "ids" | "mask" | "segments";

function roleIn(name = ""): Role | undefined {
  if (/mask/i.test(name)) return "mask";
  if (/segment|type_?id/i.test(name)) return "segments";
  return /ids|word|token/i.test(name) ? "ids" : undefined;
}

/** The metadata's name for an input counts before its own. */
function rolesOf({ inputs, metadata }: DescribedModel): Role[] {
  if (inputs.length === 1) return ["ids"];
  const roles = inputs.map(({ name, aliases = [] }, i) =>
    [metadata?.inputs[i]?.name, name, ...aliases].map(roleIn).find(Boolean),
  );
  if (roles.includes("ids") && roles.every(Boolean) && new Set(roles).size === roles.length) return roles as Role[];
  const names = inputs.map(({ name }) => quote(name)).join(", ");
  throw new KernletError("UnsupportedModel", `the names ${names} do not tell the ids, the mask and the segments apart`);
}

/** How many ids an input takes. -1 is any number. */
function lengthOf(input: TensorInfo): number {
  const { name, dtype, shape } = input;
  const isRow = shape.length > 0 && shape.slice(0, -1).every((size) => Math.abs(size) === 1);
  if (isRow && /^(u?int|float)(32|64)$/.test(dtype)) return shape[shape.length - 1];
  const code = isRow ? "InvalidType" : "InvalidShape";
  throw new KernletError(code, `input ${quote(name)} is ${formatType(input)}, which is no row of token ids`);
}

/** It stops reading the text once the model's length is reached. */
function tokenize(scheme: Scheme, text: string, length: number): Pick<TextInputs, "tokens" | "isCut"> {
  const { ids, opening, closing, unknown } = scheme;
  const room = length < 0 ? Infinity : length - closing.length;
  if (room < opening.length)
    throw new KernletError("InvalidShape", `the model takes ${length} ids, too few for the tokenizer's own marks`);
  const tokens = [...opening];
  for (const token of scheme.tokensOf(text)) {
    if (tokens.length === room) return { tokens: tokens.concat(closing), isCut: true };
    tokens.push(ids.has(token) ? token : unknown);
  }
  return { tokens: tokens.concat(closing), isCut: false };
}

/**
 * Turns text into a model's inputs, by the regex or BERT tokenizer that its metadata describes.
 * @throws `UnsupportedModel` if there is none, for SentencePiece, and for a delimiter that is no set of characters.
 */
export function textInputs(model: DescribedModel, text: string): TextInputs {
  if (typeof text !== "string") throw invalid(`the text must be a string, got ${typeof text}`);
  const about = model.metadata?.inputs.find(({ tokenizer }) => tokenizer);
  if (!about) throw new KernletError("UnsupportedModel", "the model's metadata describes no tokenizer");
  const scheme = schemeOf(about);
  const roles = rolesOf(model);
  const fixed = new Set(model.inputs.map(lengthOf).filter((length) => length >= 0));
  if (fixed.size > 1)
    throw new KernletError("InvalidShape", `the inputs must have one length, got ${[...fixed].join(" and ")}`);
  const [wanted = -1] = fixed;
  const { tokens, isCut } = tokenize(scheme, text, wanted);

  const length = wanted < 0 ? Math.max(tokens.length, 1) : wanted;
  const values: Record<Role, (at: number) => number> = {
    ids: (at) => (at < tokens.length ? (scheme.ids.get(tokens[at]) ?? 0) : scheme.paddingId),
    mask: (at) => Number(at < tokens.length),
    segments: () => 0,
  };
  const inputs = model.inputs.map(({ dtype, shape }, i) => {
    const row = Array.from({ length }, (_, at) => values[roles[i]](at));
    return tensor(dtype as "int32", shape.map(() => 1).with(-1, length), row);
  });
  return { inputs, tokens, unknown: tokens.filter((token) => token === scheme.unknown).length, isCut };
}
