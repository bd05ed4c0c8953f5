import { graphLimits } from "@kernlet/graph";
import { type DataType, isDataType, type Shape } from "@kernlet/tensor-types";
import { damaged, overLimit, Unsupported } from "../errors.ts";
import { DIMENSION, SHAPE, TENSOR_TYPE, TYPE, VALUE_INFO } from "../format/fields.ts";
import type { Message } from "../format/message.ts";

/** The types by their numbers in the schema's `DataType`, from 1 on. */
const TYPE_NAMES = `float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64
  complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4 int4 float4_e2m1 float8_e8m0
  uint2 int2`;
const TYPES = /* @__PURE__ */ TYPE_NAMES.split(/\s+/);

/** The type that a number of the schema stands for. */
export function dataTypeOf(code: number): DataType {
  if (code <= 0) throw damaged(`there is no data type ${code}`);
  const name = TYPES[code - 1] ?? `number ${code}`;
  if (!isDataType(name)) throw new Unsupported(`the type ${name}`);
  return name;
}

/** The type that a graph computes in. Floats of 16 bits are found only at a model's edges. */
export function workingType(dtype: DataType): DataType {
  return dtype === "float16" || dtype === "bfloat16" ? "float32" : dtype;
}

export function checkRank(shape: Shape): Shape {
  if (shape.length > graphLimits.rank) throw overLimit(`rank ${shape.length}`, graphLimits.rank);
  return shape;
}

/** What a file says of a tensor. An open size is -1, and without a shape the rank is open too. */
export interface Declared {
  readonly dtype?: DataType;
  readonly shape?: Shape;
  /** Left out if no dimension has a name. */
  readonly dimensionNames?: readonly string[];
}

function sizeOf(dimension: Message): number {
  const size = dimension.has(DIMENSION.size) ? dimension.integer(DIMENSION.size) : -1;
  if (size > Number.MAX_SAFE_INTEGER) throw damaged(`a dimension has the size ${size}`);
  return Math.max(size, -1);
}

/** Reads the type of a `ValueInfoProto`. Anything but a tensor is refused. */
export function readDeclared(info: Message): Declared {
  const type = info.message(VALUE_INFO.type);
  const other = (["sequence", "map", "optional", "sparseTensor"] as const).find((kind) => type?.has(TYPE[kind]));
  if (other) throw new Unsupported(`an input or output of the kind ${other}`);
  const tensor = type?.message(TYPE.tensor);
  const code = tensor?.integer(TENSOR_TYPE.dataType);
  const dimensions = tensor?.message(TENSOR_TYPE.shape)?.messages(SHAPE.dimensions);
  const shape = dimensions && checkRank(dimensions.map(sizeOf));
  const names = dimensions?.map((dimension) => dimension.string(DIMENSION.name));
  return { dtype: code ? dataTypeOf(code) : undefined, shape, ...(names?.some(Boolean) && { dimensionNames: names }) };
}
