/** Makes C identifiers of names from a model. Each differs from those before it, also in upper case. */
export function identifiers(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((name, position) => {
    let identifier =
      name
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "_")
        .slice(0, 48)
        .replace(/^_|_$/g, "") || "unnamed";
    while (taken.has(identifier)) identifier += `_${position}`;
    taken.add(identifier);
    return identifier;
  });
}

/** A string literal of these bytes. It holds no trigraph, and cannot end a comment. */
export function stringLiteral(content: string | Uint8Array): string {
  const characters = Array.from(Buffer.from(content), (byte) => {
    const character = String.fromCharCode(byte);
    return /[\w ,.:;=+()[\]{}<>/'-]/.test(character) ? character : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `"${characters.join("")}"`;
}

/** Text that is safe between the marks of a comment. */
export function comment(text: string): string {
  return `/* ${text.replace(/[^\w ,.:;=+()[\]{}<>'-]/g, "_")} */`;
}

/** A float literal that reads back as the same float32. */
export function floatLiteral(value: number): string {
  return `${value.toExponential(8)}f`;
}
