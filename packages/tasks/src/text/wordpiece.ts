import { split } from "./delimiter.ts";

/** Spaces are dropped. ASCII's signs, any punctuation and CJK ideographs are words of their own. */
const DELIMITER =
  /[\t\n\f\r ]|([!-/:-@[-`{-~\p{P}\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u{20000}-\u{2a6df}\u{2a700}-\u{2ceaf}\u{2f800}-\u{2fa1f}])/gu;
const MOST_WORD_BYTES = 100;

/** The longest piece that the vocabulary has, again and again, if that uses up the word. */
function piecesOf(word: string, ids: ReadonlyMap<string, number>): string[] | undefined {
  if (word.length > MOST_WORD_BYTES || new TextEncoder().encode(word).length > MOST_WORD_BYTES) return undefined;
  const pieces: string[] = [];
  for (let start = 0, end = word.length; start < word.length; ) {
    if (end === start) return undefined;
    const piece = (start > 0 ? "##" : "") + word.slice(start, end);
    if (ids.has(piece)) {
      pieces.push(piece);
      [start, end] = [end, word.length];
    } else end--;
  }
  return pieces;
}

/** BERT's tokens as the TFLite Task library makes them, which lowers only ASCII's capitals and keeps accents. */
export function* wordPieces(text: string, ids: ReadonlyMap<string, number>): Generator<string> {
  for (const word of split(text, DELIMITER)) {
    const lowered = word.replace(/[A-Z]/g, (capital) => capital.toLowerCase());
    yield* piecesOf(lowered, ids) ?? ["[UNK]"];
  }
}
