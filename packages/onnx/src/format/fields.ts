// The numbers of the fields in onnx.proto's messages.

export const MODEL = { irVersion: 1, graph: 7, opsets: 8, metadata: 14, functions: 25 } as const;
export const OPSET = { domain: 1, version: 2 } as const;
export const ENTRY = { key: 1, value: 2 } as const;
export const GRAPH = { nodes: 1, initializers: 5, inputs: 11, outputs: 12, types: 13, sparseInitializers: 15 } as const;
export const NODE = { inputs: 1, outputs: 2, operator: 4, attributes: 5, domain: 7, overload: 8 } as const;
export const FUNCTION = {
  name: 1,
  inputs: 4,
  outputs: 5,
  nodes: 7,
  opsets: 9,
  domain: 10,
  defaults: 11,
  overload: 13,
} as const;
export const ATTRIBUTE = {
  name: 1,
  float: 2,
  int: 3,
  string: 4,
  tensor: 5,
  graph: 6,
  floats: 7,
  ints: 8,
  strings: 9,
  type: 20,
  reference: 21,
  sparseTensor: 22,
} as const;
export const TENSOR = {
  dims: 1,
  dataType: 2,
  floats: 4,
  int32s: 5,
  strings: 6,
  int64s: 7,
  name: 8,
  raw: 9,
  doubles: 10,
  uint64s: 11,
  external: 13,
  location: 14,
} as const;
export const SPARSE_TENSOR = { values: 1, indices: 2, dims: 3 } as const;
export const VALUE_INFO = { name: 1, type: 2 } as const;
export const TYPE = { tensor: 1, sequence: 4, map: 5, sparseTensor: 8, optional: 9 } as const;
export const TENSOR_TYPE = { dataType: 1, shape: 2 } as const;
export const SHAPE = { dimensions: 1 } as const;
export const DIMENSION = { size: 1, name: 2 } as const;
