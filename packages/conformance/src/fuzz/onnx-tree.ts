// An ONNX file as a tree of fields, which can be changed and written again with all its lengths right.

/** For each kind of message, the kinds of its fields that are messages too, and its lists of integers, by number. */
const SCHEMA: Readonly<Record<string, Readonly<Record<number, string>>>> = {
  model: { 7: "graph", 8: "opset", 14: "entry", 25: "function" },
  function: { 7: "node", 9: "opset", 11: "attribute" },
  graph: { 1: "node", 5: "tensor", 11: "value", 12: "value", 13: "value", 15: "sparse" },
  node: { 5: "attribute" },
  attribute: { 5: "tensor", 6: "graph", 8: "integers", 14: "type", 22: "sparse" },
  tensor: { 1: "integers", 5: "integers", 7: "integers", 11: "integers", 13: "entry" },
  sparse: { 1: "tensor", 2: "tensor", 3: "integers" },
  value: { 2: "type" },
  type: { 1: "tensorType", 4: "itemType", 9: "itemType" },
  itemType: { 1: "type" },
  tensorType: { 2: "shape" },
  shape: { 1: "dimension" },
};

const [VARINT, FIXED64, DELIMITED] = [0, 1, 2];

export interface Field {
  number: number;
  wire: number;
  value: bigint | Uint8Array | Tree;
}

export interface Tree {
  readonly kind: string;
  readonly fields: Field[];
}

export function isTree(value: Field["value"]): value is Tree {
  return typeof value === "object" && "fields" in value;
}

class Reader {
  private readonly bytes: Uint8Array;
  private at = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get hasMore(): boolean {
    return this.at < this.bytes.length;
  }

  varint(): bigint {
    let value = 0n;
    for (let shift = 0n; this.hasMore; shift += 7n) {
      value |= BigInt(this.bytes[this.at] & 127) << shift;
      if (this.bytes[this.at++] < 128) break;
    }
    return BigInt.asIntN(64, value);
  }

  take(length: number): Uint8Array {
    this.at += length;
    return new Uint8Array(this.bytes.subarray(this.at - length, this.at));
  }
}

/** Reads a sound file. Packed integers become a field each. */
export function parseTree(bytes: Uint8Array, kind = "model"): Tree {
  const fields: Field[] = [];
  for (const reader = new Reader(bytes); reader.hasMore; ) {
    const tag = Number(reader.varint());
    const [number, wire] = [tag >>> 3, tag & 7];
    const inner = wire === DELIMITED ? SCHEMA[kind]?.[number] : undefined;
    if (wire === VARINT) fields.push({ number, wire, value: reader.varint() });
    else {
      const data = reader.take(wire === DELIMITED ? Number(reader.varint()) : wire === FIXED64 ? 8 : 4);
      if (inner !== "integers") fields.push({ number, wire, value: inner ? parseTree(data, inner) : data });
      else
        for (const list = new Reader(data); list.hasMore; ) fields.push({ number, wire: VARINT, value: list.varint() });
    }
  }
  return { kind, fields };
}

function varintOf(value: number | bigint): Uint8Array {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Uint8Array.of(...bytes, Number(rest));
}

export function writeTree({ fields }: Tree): Uint8Array {
  const pieces = fields.flatMap(({ number, wire, value }) => {
    const data = typeof value === "bigint" ? varintOf(value) : isTree(value) ? writeTree(value) : value;
    return [varintOf(8 * number + wire), ...(wire === DELIMITED ? [varintOf(data.length)] : []), data];
  });
  return new Uint8Array(Buffer.concat(pieces));
}
