import type { CompiledModel, Entry, Port } from "@kernlet/runtime";
import { typeInfo } from "@kernlet/tensor-types";

const COMMON = `/** \`real = (stored - zeroPoint) * scale\`, for the whole tensor or for each position along \`axis\`. */
export type Quantization =
  | { readonly scale: number; readonly zeroPoint: number; readonly axis?: undefined }
  | { readonly scale: readonly number[]; readonly zeroPoint: readonly number[]; readonly axis: number };

export interface Tensor<Type extends string, Data> {
  readonly dtype: Type;
  readonly shape: readonly number[];
  readonly data: Data;
  readonly quantization?: Quantization;
}

/** A tensor, or its bare data. */
export type Input<Type extends string, Data> = Tensor<Type, Data> | Data;

export interface TensorInfo<Name> {
  readonly name: Name;
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly quantization?: Quantization;
}

export interface TensorMetadata {
  readonly normalization?: { readonly mean: readonly number[]; readonly std: readonly number[] };
  readonly labels?: readonly string[];
  readonly vocabulary?: readonly string[];
  readonly [field: string]: unknown;
}

export interface ProfileEntry {
  readonly label: string;
  readonly kernel: string;
  readonly calls: number;
  readonly milliseconds: number;
  readonly share: number;
  readonly multiplyAdds: number;
  readonly bytes: number;
}

/** Inputs go by name or by position. Outputs are the caller's to keep. */
export interface Signature<ByName, ByPosition, Outputs> {
  readonly inputs: readonly TensorInfo<keyof ByName>[];
  readonly outputs: readonly TensorInfo<keyof Outputs>[];
  run(inputs: ByName | ByPosition): Promise<Outputs>;
  runSync(inputs: ByName | ByPosition): Outputs;
  profile(inputs: ByName | ByPosition, options?: { readonly milliseconds?: number }): ProfileEntry[];
}

export type Model = Main & {
  readonly signatures: Signatures;
  /** What the file says about itself, as in Kernlet. */
  readonly metadata?: {
    readonly inputs: readonly TensorMetadata[];
    readonly outputs: readonly TensorMetadata[];
    readonly [field: string]: unknown;
  };
  readonly threads: number;
  readonly memoryBytes: number;
  /** Puts variables and recurrent state back to their first values. */
  reset(): void;
  /** Frees the model now instead of when it is dropped. */
  dispose(): void;
} & (SymbolConstructor extends { readonly dispose: infer Key extends symbol } ? Record<Key, () => void> : unknown);

export interface LoadOptions {
  /** The address, bytes or compiled module of model.wasm. By default it is read from beside this module. */
  readonly wasm?: string | ArrayBuffer | ArrayBufferView | object;
  /** The address or bytes of model.bin. By default it is read from beside this module. */
  readonly weights?: string | ArrayBuffer | ArrayBufferView | { readonly href: string };
  /** An \`AbortSignal\`, which ends the download. */
  readonly signal?: { readonly aborted: boolean };
  readonly memoryLimit?: number;
  readonly maxLoopIterations?: number;
}

export declare class KernletError extends Error {
  readonly code: string;
}

export declare function loadModel(options?: LoadOptions): Promise<Model>;
`;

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
    COMMON,
  ].join("\n");
}
