// `model.bin` holds a compiled model but for its code: a header, the model as JSON, and the data that the JSON points to.

/** The header is three little-endian words: {@link MAGIC}, {@link FORMAT_VERSION} and the length of the JSON. */
export const HEADER_BYTES = 12;
/** "KRNL". */
export const MAGIC = 0x4c4e524b;
/** What is written. Every earlier format is read too, through `migrate.ts`. */
export const FORMAT_VERSION = 2;

/** The custom section of `model.wasm` that holds the same id as the `model.bin` that it was written with. */
export const ID_SECTION = "kernlet.id";

/** Where some data lies, counted from the end of the JSON. */
export type Span = readonly [start: number, end: number];

/** What stands in the JSON for each thing that JSON cannot hold. */
export type Stored =
  | { readonly $: "code" }
  | { readonly $: "constant"; readonly span: Span }
  | { readonly $: "data"; readonly span: Span; readonly dtype: string }
  | { readonly $: "host"; readonly name: string }
  | { readonly $: "number"; readonly text: string };
