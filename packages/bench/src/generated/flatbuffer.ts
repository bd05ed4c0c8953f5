import { Builder } from "flatbuffers";

/** A field of a table. A number is an int32, a typed array a vector, and a list a vector of tables. */
export type Field =
  | undefined
  | number
  | string
  | Int32Array
  | Uint8Array
  | { readonly byte: number }
  | { readonly table: Fields }
  | readonly Fields[];

/** A table's fields, in the schema's order. */
export type Fields = readonly Field[];

/** What TensorFlow Lite wants of a tensor's data. */
const ALIGNMENT = 16;

function writeChild(builder: Builder, field: Field): number | undefined {
  if (typeof field === "string") return builder.createString(field);
  if (typeof field !== "object" || "byte" in field) return undefined;
  if ("table" in field) return writeTable(builder, field.table);
  if (field instanceof Uint8Array) {
    builder.prep(ALIGNMENT, field.length);
    return builder.createByteVector(field);
  }
  const isTables = !(field instanceof Int32Array);
  const items = isTables ? field.map((fields) => writeTable(builder, fields)) : [...field];
  builder.startVector(4, items.length, 4);
  for (const item of items.reverse()) builder[isTables ? "addOffset" : "addInt32"](item);
  return builder.endVector();
}

function writeTable(builder: Builder, fields: Fields): number {
  const children = fields.map((field) => writeChild(builder, field));
  builder.startObject(fields.length);
  for (const [slot, field] of fields.entries()) {
    const child = children[slot];
    if (child !== undefined) builder.addFieldOffset(slot, child, 0);
    else if (typeof field === "number") builder.addFieldInt32(slot, field, 0);
    else if (typeof field === "object" && "byte" in field) builder.addFieldInt8(slot, field.byte, 0);
  }
  return builder.endObject();
}

/** @param bytes About how large the result is. A builder that has to grow doubles, and stops at 1 GiB. */
export function writeFlatbuffer(root: Fields, identifier: string, bytes: number): Uint8Array {
  const builder = new Builder(ALIGNMENT * Math.ceil(bytes / ALIGNMENT));
  builder.forceDefaults(true);
  builder.finish(writeTable(builder, root), identifier);
  return builder.asUint8Array();
}
