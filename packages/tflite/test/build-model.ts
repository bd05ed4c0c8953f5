import { Builder } from "flatbuffers";
import { builtinNames } from "../src/operators/builtin-names.ts";

type Vector = Uint8Array | Uint16Array | Int32Array | BigInt64Array | Float32Array;

/**
 * A field of a table. A number is an int32, a bigint an int64, and a typed array a vector.
 * An object that is used twice is written once, and shared.
 */
export type Field =
  | undefined
  | number
  | bigint
  | boolean
  | string
  | Vector
  | { byte: number }
  | { float: number }
  | { table: Fields }
  | { tables: readonly Fields[] };

/** A table's fields, in the schema's order. */
export type Fields = readonly Field[];

export const byte = (value: number): Field => ({ byte: value });
export const float = (value: number): Field => ({ float: value });
export const ints = (values?: readonly number[]): Field => values && Int32Array.from(values);

/** Writes a flatbuffer. */
export function serialize(root: Fields, identifier = "TFL3"): Uint8Array {
  const builder = new Builder();
  builder.forceDefaults(true);
  const offsets = new Map<object, number>();
  const once = (key: object, write: () => number): number => {
    const offset = offsets.get(key) ?? write();
    offsets.set(key, offset);
    return offset;
  };
  const writeVector = (vector: Vector): number => {
    builder.startVector(vector.BYTES_PER_ELEMENT, vector.length, vector.BYTES_PER_ELEMENT);
    for (const value of new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength).toReversed())
      builder.writeInt8(value);
    return builder.endVector();
  };
  const writeChild = (field: Field): number | undefined => {
    if (typeof field === "string") return builder.createString(field);
    if (typeof field !== "object") return undefined;
    if (ArrayBuffer.isView(field)) return once(field, () => writeVector(field));
    if ("table" in field) return writeTable(field.table);
    if (!("tables" in field)) return undefined;
    const tables = field.tables.map(writeTable);
    builder.startVector(4, tables.length, 4);
    for (const table of tables.toReversed()) builder.addOffset(table);
    return builder.endVector();
  };
  const writeTable = (fields: Fields): number =>
    once(fields, () => {
      const children = fields.map(writeChild);
      builder.startObject(fields.length);
      for (const [slot, field] of fields.entries()) {
        const child = children[slot];
        if (child !== undefined) builder.addFieldOffset(slot, child, 0);
        else if (typeof field === "number") builder.addFieldInt32(slot, field, 0);
        else if (typeof field === "bigint") builder.addFieldInt64(slot, field, 0n);
        else if (typeof field === "boolean") builder.addFieldInt8(slot, Number(field), 0);
        else if (typeof field === "object" && "byte" in field) builder.addFieldInt8(slot, field.byte, 0);
        else if (typeof field === "object" && "float" in field) builder.addFieldFloat32(slot, field.float, 0);
      }
      return builder.endObject();
    });
  builder.finish(writeTable(root), identifier);
  return builder.asUint8Array().slice();
}

const TYPES = [
  "float32",
  "float16",
  "int32",
  "uint8",
  "int64",
  "string",
  "bool",
  "int16",
  "complex64",
  "int8",
  "float64",
  "complex128",
  "uint64",
  "resource",
  "variant",
  "uint32",
  "uint16",
  "int4",
  "bfloat16",
  "int2",
] as const;

/** A dense level's size, or a compressed level. */
export type LevelSpec = number | { segments: Vector; indices: Vector };

export interface TensorSpec {
  name?: string;
  type?: (typeof TYPES)[number];
  shape?: readonly number[];
  shapeSignature?: readonly number[];
  data?: ArrayBufferView;
  /** A buffer's index, in place of `data`. */
  buffer?: number;
  isVariable?: boolean;
  hasRank?: boolean;
  externalBuffer?: number;
  quantization?: {
    scale?: number[];
    zeroPoint?: number[];
    axis?: number;
    min?: number[];
    details?: number;
    blocks?: number[];
  };
  sparsity?: { order: number[]; blockMap?: number[]; levels: LevelSpec[] };
}

export interface OperatorSpec {
  /** A builtin's name or code, or `custom:` and a name. */
  name: string | number;
  inputs?: readonly number[];
  outputs?: readonly number[];
  intermediates?: readonly number[];
  /** The table's number in its union, then its fields. */
  options?: readonly [number, ...Fields];
  options2?: readonly [number, ...Fields];
  customOptions?: Uint8Array;
}

export interface SubgraphSpec {
  name?: string;
  tensors?: readonly TensorSpec[];
  operators?: readonly OperatorSpec[];
  inputs?: readonly number[];
  outputs?: readonly number[];
}

export interface ModelSpec {
  subgraphs: readonly SubgraphSpec[];
  signatures?: readonly {
    key: string;
    subgraph?: number;
    inputs: Record<string, number>;
    outputs: Record<string, number>;
  }[];
  metadata?: Record<string, Uint8Array>;
  /** Buffer tables that get the indices from 1 on. */
  buffers?: readonly Fields[];
  version?: number;
}

function levelFields(level: LevelSpec): Fields {
  if (typeof level === "number") return [byte(0), level];
  const union = (vector: Vector): Fields => [
    byte([4, 2, 1].indexOf(vector.BYTES_PER_ELEMENT) + 1),
    { table: [vector] },
  ];
  return [byte(1), undefined, ...union(level.segments), ...union(level.indices)];
}

function codeFields(name: string | number): Fields {
  if (typeof name === "string" && name.startsWith("custom:")) return [byte(32), name.slice("custom:".length)];
  const code = typeof name === "number" ? name : builtinNames.indexOf(name);
  if (code < 0) throw new Error(`no builtin is named ${name}`);
  return [byte(Math.min(code, 127)), undefined, 1, code];
}

/** Writes a `.tflite` file. Nothing is checked, so that tests can write bad ones. */
export function buildModel(model: ModelSpec): Uint8Array {
  const buffers: Fields[] = [[], ...(model.buffers ?? [])];
  const codes: (string | number)[] = [];
  const addBuffer = (data: ArrayBufferView): number =>
    buffers.push([new Uint8Array(data.buffer, data.byteOffset, data.byteLength)]) - 1;
  const union = (options?: readonly [number, ...Fields]): Fields =>
    options ? [byte(options[0]), { table: options.slice(1) }] : [undefined, undefined];
  const floats = (values?: number[]): Field => values && Float32Array.from(values);

  const tensorFields = ({ quantization: q, sparsity, ...tensor }: TensorSpec): Fields => [
    ints(tensor.shape),
    byte(TYPES.indexOf(tensor.type ?? "float32")),
    tensor.data ? addBuffer(tensor.data) : tensor.buffer,
    tensor.name,
    q && {
      table: [
        floats(q.min),
        undefined,
        floats(q.scale),
        q.zeroPoint && BigInt64Array.from(q.zeroPoint, BigInt),
        byte(q.blocks ? 2 : (q.details ?? 0)),
        q.blocks && { table: q.blocks },
        q.axis,
      ],
    },
    tensor.isVariable,
    sparsity && {
      table: [ints(sparsity.order), ints(sparsity.blockMap), { tables: sparsity.levels.map(levelFields) }],
    },
    ints(tensor.shapeSignature),
    tensor.hasRank,
    undefined,
    tensor.externalBuffer,
  ];
  const operatorFields = (operator: OperatorSpec): Fields => [
    codes.includes(operator.name) ? codes.indexOf(operator.name) : codes.push(operator.name) - 1,
    ints(operator.inputs),
    ints(operator.outputs),
    ...union(operator.options),
    operator.customOptions,
    undefined,
    undefined,
    ints(operator.intermediates),
    undefined,
    undefined,
    ...union(operator.options2),
  ];
  const shared = new Map<object, Fields>();
  const tables = <T extends object>(specs: readonly T[] | undefined, fieldsOf: (spec: T) => Fields): Field => ({
    tables: (specs ?? []).map((spec) => {
      const fields = shared.get(spec) ?? fieldsOf(spec);
      shared.set(spec, fields);
      return fields;
    }),
  });

  const subgraphs = tables(model.subgraphs, (subgraph) => [
    tables(subgraph.tensors, tensorFields),
    ints(subgraph.inputs),
    ints(subgraph.outputs),
    tables(subgraph.operators, operatorFields),
    subgraph.name,
  ]);
  const metadata = tables(Object.entries(model.metadata ?? {}), ([name, data]) => [name, addBuffer(data)]);
  const signatures = tables(model.signatures, ({ key, subgraph, inputs, outputs }) => [
    { tables: Object.entries(inputs) },
    { tables: Object.entries(outputs) },
    key,
    undefined,
    subgraph,
  ]);
  return serialize([
    model.version ?? 3,
    { tables: codes.map(codeFields) },
    subgraphs,
    undefined,
    { tables: buffers },
    undefined,
    metadata,
    signatures,
  ]);
}
