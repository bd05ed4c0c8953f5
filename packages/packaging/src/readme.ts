/** An example, and the lines that it says it prints. */
export interface Example {
  readonly code: string;
  readonly expected: readonly string[];
}

/** The text of each of a page's code blocks in one language. */
export function blocksOf(page: string, language: string): string[] {
  return [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms"))].map(([, code]) => code);
}

/** The `ts` blocks of a page. Each `console.log(x); // text` in one stands for a printed line. */
export function examplesOf(page: string): Example[] {
  return blocksOf(page, "ts").map((code) => ({
    code,
    expected: [...code.matchAll(/console\.log\(.*?\); \/\/ (.*)$/gm)].map(([, text]) => text),
  }));
}

/** A README's first example, which must show a result. */
export function firstExample(readme: string): Example {
  const [example] = examplesOf(readme);
  if (!example) throw new Error("the README has no ts example");
  if (example.expected.length === 0) throw new Error("the README's first example shows no result");
  return example;
}
