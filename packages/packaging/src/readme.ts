/** A README's example, and the lines that it says it prints. */
export interface Example {
  readonly code: string;
  readonly expected: readonly string[];
}

/** The first `ts` block of a README. Each `console.log(x); // text` in it stands for one printed line. */
export function firstExample(readme: string): Example {
  const code = /^```ts\n(.*?)^```$/ms.exec(readme)?.[1];
  if (code === undefined) throw new Error("the README has no ts example");
  const expected = [...code.matchAll(/console\.log\(.*?\); \/\/ (.*)$/gm)].map(([, text]) => text);
  if (expected.length === 0) throw new Error("the README's first example shows no result");
  return { code, expected };
}
