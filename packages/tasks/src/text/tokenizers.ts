import type { TensorMetadata } from "@kernlet/graph";
import { KernletError } from "@kernlet/tensor-types";
import { delimiterOf, split } from "./delimiter.ts";
import { wordPieces } from "./wordpiece.ts";

/** How text becomes ids. */
export interface Scheme {
  readonly ids: ReadonlyMap<string, number>;
  /** The tokens that go before and after the text's. */
  readonly opening: readonly string[];
  readonly closing: readonly string[];
  /** What stands for a token that has no id. */
  readonly unknown: string;
  readonly paddingId: number;
  tokensOf(text: string): Iterable<string>;
}

const schemes = /* @__PURE__ */ new WeakMap<TensorMetadata, Scheme>();

function newScheme({ tokenizer, vocabulary }: TensorMetadata): Scheme {
  if (tokenizer?.kind === "sentencePiece")
    throw new KernletError("UnsupportedModel", "SentencePiece tokenizers are not supported: give the model its ids");
  if (!vocabulary?.length) throw new KernletError("InvalidModel", "the model's tokenizer has no vocabulary");
  const ids = new Map(vocabulary.map((token, id) => [token, id]));
  if (tokenizer?.kind === "regex") {
    const delimiter = delimiterOf(tokenizer.delimiter);
    const opening = ids.has("<START>") ? ["<START>"] : [];
    const paddingId = ids.get("<PAD>") ?? 0;
    return { ids, opening, closing: [], unknown: "<UNKNOWN>", paddingId, tokensOf: (text) => split(text, delimiter) };
  }
  const tokensOf: Scheme["tokensOf"] = (text) => wordPieces(text, ids);
  return { ids, opening: ["[CLS]"], closing: ["[SEP]"], unknown: "[UNK]", paddingId: 0, tokensOf };
}

/** The scheme of an input that has a tokenizer. It is made once. */
export function schemeOf(about: TensorMetadata): Scheme {
  const scheme = schemes.get(about) ?? newScheme(about);
  schemes.set(about, scheme);
  return scheme;
}
