import type { CompiledModel, Entry, Port } from "@kernlet/runtime";
import { typeInfo } from "@kernlet/tensor-types";
import { RUNTIME_DECLARATIONS } from "./runtime-declarations.ts";

/** TypeScript ends a line at two characters that JSON leaves as they are. */
function literal(text: string): string {
  return JSON.stringify(text).replace(/[\u2028\u2029]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

function typeOf(kind: "Input" | "Tensor", { dtype }: Port): string {
  return `${kind}<"${dtype}", ${dtype === "string" ? "string[]" : typeInfo(dtype).array.name}>`;
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function signatureLines(before: string, { inputs, outputs }: Entry): string[] {
  const members = (kind: "Input" | "Tensor", ports: readonly Port[]): string[] =>
    indented(
      ports.flatMap((port) => [`/** [${port.shape.join(", ")}] */`, `${literal(port.name)}: ${typeOf(kind, port)};`]),
    );
  const byPosition = `readonly [${inputs.map((port) => typeOf("Input", port)).join(", ")}],`;
  const parameters = ["{", ...members("Input", inputs), "},", byPosition, "{", ...members("Tensor", outputs), "}"];
  return [`${before} Signature<`, ...indented(parameters), ">;"];
}

/** The text of `model.d.mts`. It needs no other declarations, not even the DOM's or Node's. */
export function declarationsOf({ main, signatures }: CompiledModel): string {
  return [
    "// Written by kernlet compile.\n",
    ...signatureLines("export type Main =", main),
    "\nexport interface Signatures {",
    ...indented(signatures.flatMap((entry) => signatureLines(`readonly ${literal(entry.name)}:`, entry))),
    "}\n",
    RUNTIME_DECLARATIONS,
  ].join("\n");
}
