import { KernletError, type Tensor, tensor } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/** Bounds the work on one sentence, whose n-grams can grow exponentially in number. */
const MOST_GRAM_CHARACTERS = 2 ** 24;

/** Picks strings by their numbers, which count from 1. The number 0 gives the empty string. */
export const pickStrings: HostFunction<null> = {
  name: "pickStrings",
  run(inputs) {
    const [strings, { shape, data: numbers }] = inputs as [Tensor<"string">, Tensor<"int32">];
    const data = new Array<string>(numbers.length);
    for (let i = 0; i < data.length; i++) data[i] = numbers[i] ? strings.data[numbers[i] - 1] : "";
    return [{ dtype: "string", shape, data }];
  },
};

/** Lists the n-grams of the first string. One comes after all that extend it. */
export const listGrams: HostFunction<{ readonly size: number; readonly maxSkip: number; readonly shorter: boolean }> = {
  name: "listGrams",
  run([{ data }], { size, maxSkip, shorter }) {
    // Models were trained with a splitter that keeps a space at the very start, and then drops the word it is part of.
    const words = (data[0] as string)
      .split(/(?!^)[ \t-\r]/)
      .filter((word, at, all) => word && (at === all.length - 1 || !/^[ \t-\r]/.test(word)));
    const grams: string[] = [];
    let characters = 0;
    const extend = (gram: string, last: number, length: number): void => {
      characters += gram.length;
      if (characters > MOST_GRAM_CHARACTERS) {
        throw new KernletError("LimitExceeded", `the n-grams take more than ${MOST_GRAM_CHARACTERS} characters`);
      }
      const end = length < size ? Math.min(words.length, last + maxSkip + 2) : 0;
      for (let next = last + 1; next < end; next++) extend(`${gram} ${words[next]}`, next, length + 1);
      if (shorter || length === size) grams.push(gram);
    };
    if (words.length >= size) for (const [at, word] of words.entries()) extend(word, at, 1);
    return [tensor("string", [grams.length], grams)];
  },
};
