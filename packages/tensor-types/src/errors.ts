/** The error that every Kernlet package raises. Branch on {@link KernletError.code}, not on the message. */
export class KernletError extends Error {
  override readonly name: string = "KernletError";
  /** A stable name for the kind of fault, such as `"InvalidShape"`. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

const LONGEST_QUOTE = 200;

/** Quotes a name from a model or a user for a message: shortened, and with no character that a terminal acts on. */
export function quote(text: string): string {
  const shown = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text;
  return JSON.stringify(shown).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
