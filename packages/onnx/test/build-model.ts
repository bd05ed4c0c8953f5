// Writes small ONNX files. A message is its fields' bytes, one after another.
import { bytesOf, type Tensor, tensor } from "@kernlet/tensor-types";

type Part = Uint8Array | string | readonly Part[];

export const join = (...parts: readonly Part[]): Uint8Array =>
  new Uint8Array(
    Buffer.concat(
      parts.flat(Infinity as 1).map((part) => (typeof part === "string" ? Buffer.from(part) : part)) as never,
    ),
  );

export function varint(value: number | bigint): Uint8Array {
  const rest = BigInt.asUintN(64, BigInt(value));
  return rest < 128n ? Uint8Array.of(Number(rest)) : join(Uint8Array.of(Number(rest & 127n) | 128), varint(rest >> 7n));
}

export const int = (field: number, value: number | bigint) => join(varint(8 * field), varint(value));
export const float = (field: number, value: number) =>
  join(varint(8 * field + 5), new Uint8Array(Float32Array.of(value).buffer));
export const double = (field: number, value: number) =>
  join(varint(8 * field + 1), new Uint8Array(Float64Array.of(value).buffer));

/** A string, a message or a packed list. */
export function block(field: number, ...parts: readonly Part[]): Uint8Array {
  const data = join(...parts);
  return join(varint(8 * field + 2), varint(data.length), data);
}

const TYPES = `float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64
  complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4 int4`.split(/\s+/);
const codeOf = (dtype: string) => TYPES.indexOf(dtype) + 1;

/** A `TensorProto` with these fields for its data. */
export const stored = (name: string, dtype: string, shape: readonly (number | bigint)[], ...data: readonly Part[]) =>
  join(
    shape.map((size) => int(1, size)),
    int(2, codeOf(dtype)),
    block(8, name),
    data,
  );

export const raw = (name: string, value: Tensor) => stored(name, value.dtype, value.shape, block(9, bytesOf(value)));

/** The fields that put a tensor's data in another file. */
export const elsewhere = (entries: Record<string, string | number>) =>
  join(
    Object.entries(entries).map(([key, value]) => block(13, block(1, key), block(2, `${value}`))),
    int(14, 1),
  );

/** A `ValueInfoProto`. A name stands for an open size. */
export function port(name: string, shape?: readonly (number | string)[], dtype = "float32"): Uint8Array {
  const sizes = shape?.map((size) => block(1, typeof size === "string" ? block(2, size) : int(1, size)));
  return join(block(1, name), block(2, block(1, int(1, codeOf(dtype)), sizes ? block(2, sizes) : [])));
}

/** The fields of an attribute of each type. */
export const attribute = {
  float: (value: number) => join(float(2, value), int(20, 1)),
  int: (value: number) => join(int(3, value), int(20, 2)),
  string: (value: string) => join(block(4, value), int(20, 3)),
  tensor: (value: Uint8Array) => join(block(5, value), int(20, 4)),
  graph: (value: Uint8Array) => join(block(6, value), int(20, 5)),
  floats: (values: number[]) =>
    join(
      values.map((value) => float(7, value)),
      int(20, 6),
    ),
  ints: (values: number[]) =>
    join(
      values.map((value) => int(8, value)),
      int(20, 7),
    ),
  strings: (values: string[]) =>
    join(
      values.map((value) => block(9, value)),
      int(20, 8),
    ),
};

/** A `NodeProto`. The operator may have a domain and a dot in front. */
export function node(
  operator: string,
  inputs: string[],
  outputs: string[],
  attributes: Record<string, Uint8Array> = {},
) {
  const dot = operator.lastIndexOf(".");
  return join(
    inputs.map((name) => block(1, name)),
    outputs.map((name) => block(2, name)),
    block(4, operator.slice(dot + 1)),
    Object.entries(attributes).map(([name, value]) => block(5, block(1, name), value)),
    dot < 0 ? [] : block(7, operator.slice(0, dot)),
  );
}

const GRAPH_FIELDS = { nodes: 1, constants: 5, inputs: 11, outputs: 12, sparse: 15 };

export type GraphSpec = Partial<Record<keyof typeof GRAPH_FIELDS, readonly Uint8Array[]>>;

export const graph = (spec: GraphSpec) =>
  join(Object.entries(GRAPH_FIELDS).map(([key, field]) => (spec[key] ?? []).map((item) => block(field, item))));

/** A function of the domain `own`, as a field of the model. */
export const ownFunction = (name: string, inputs: string[], outputs: string[], nodes: Uint8Array[]) =>
  block(
    25,
    block(1, name),
    inputs.map((input) => block(4, input)),
    outputs.map((output) => block(5, output)),
    nodes.map((item) => block(7, item)),
    block(10, "own"),
  );

export const opset = (version = 21) => block(8, int(2, version));

export const buildOnnx = (spec: GraphSpec, ...more: readonly Part[]) =>
  join(int(1, 10), block(7, graph(spec)), opset(), more);

/** A model of one operator from `x` to `y`. */
export const unaryOnnx = (operator: string, shape: (number | string)[] = [2], attributes = {}) =>
  buildOnnx({
    nodes: [node(operator, ["x"], ["y"], attributes)],
    inputs: [port("x", shape)],
    outputs: [port("y", shape)],
  });

/** `y = x + w` for `x` of shape [rows, width], where `w` is [10, 20] unless it is given. */
export const onnxAdder = (rows: number | string = 1, w = raw("w", tensor("float32", [2], [10, 20])), width = 2) =>
  buildOnnx({
    nodes: [node("Add", ["x", "w"], ["y"])],
    constants: [w],
    inputs: [port("x", [rows, width])],
    outputs: [port("y", [rows, width])],
  });

/** The adder with its `w` in another file. */
export const externalAdder = (location: string, rows: number | string = 1, offset = 0) =>
  onnxAdder(rows, stored("w", "float32", [2], elsewhere({ location, offset, length: 8 })));
