/** A string, a number, a word, or a sign. */
const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+-]+|[()]|,(?=\s*[\])}])/gs;
const ESCAPE = /\\(?:x(\w{2})|u(\w{4})|U(\w{8})|(.))/gs;
const WORDS: Readonly<Record<string, string>> = {
  True: "true",
  False: "false",
  None: "null",
  "(": "[",
  ")": "]",
  ",": "",
};

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, byte, short, long, other) =>
    other
      ? ({ n: "\n", t: "\t", r: "\r" }[other as string] ?? other)
      : String.fromCodePoint(Number.parseInt(byte ?? short ?? long, 16)),
  );
}

/** Reads JSON, or what Python prints for plain data. Anything else stands for itself. */
export function parseLiteral(text: string): unknown {
  const asJson = (token: string, at: number): string => {
    if (/^["']/.test(token)) return JSON.stringify(unescaped(token.slice(1, -1)));
    // Python's keys may be numbers.
    return Object.hasOwn(WORDS, token) ? WORDS[token] : text[at + token.length] === ":" ? `"${token}"` : token;
  };
  try {
    return JSON.parse(text.replace(TOKEN, asJson));
  } catch {
    return text;
  }
}
