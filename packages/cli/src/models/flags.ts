import { type Command, InvalidArgumentError } from "commander";

/** The flags that say how a model is loaded or compiled. */
export interface ModelFlags {
  readonly model?: string;
  readonly shape?: readonly string[];
  readonly memoryLimit?: number;
  readonly seed?: number;
}

/** What 32-bit WebAssembly can address. */
const MOST_MEMORY = 2 ** 32;

/** As in GNU's tools, `MB` is a power of 1000, and `MiB` and `M` are powers of 1024. */
function parseBytes(text: string): number {
  const [, number, prefix, suffix] = /^\s*(\d*\.?\d+)\s*(?:([kmg])(i?b?)|b)?\s*$/i.exec(text.toLowerCase()) ?? [];
  const unit = prefix ? (suffix === "b" ? 1000 : 1024) ** ("kmg".indexOf(prefix) + 1) : 1;
  const bytes = Math.round(Number(number) * unit);
  if (bytes > 0 && bytes <= MOST_MEMORY) return bytes;
  throw new InvalidArgumentError("It must be a size of up to 4GiB, such as 500MB, 3GiB or a number of bytes.");
}

/** Adds the flags of {@link ModelFlags}. `shapeHelp` says what a shape does in this command. */
export function addModelFlags(command: Command, shapeHelp = "replace an input's declared shape"): Command {
  return command
    .option("--model <name>", "take this model of a .task bundle")
    .option("--shape <name=sizes>", `${shapeHelp}; repeat it for each`, (text, texts: string[] = []) => [
      ...texts,
      text,
    ])
    .option(
      "--memory-limit <size>",
      "the most memory for weights and tensors, such as 500MB; 2GiB by default",
      parseBytes,
    );
}
