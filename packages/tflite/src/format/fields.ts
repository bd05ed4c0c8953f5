// The positions of the fields in the tables of TensorFlow Lite's schema. Operator options are in `operators/`.

export const MODEL = { version: 0, operatorCodes: 1, subgraphs: 2, buffers: 4, metadata: 6, signatures: 7 } as const;
export const BUFFER = { data: 0, offset: 1 } as const;
export const METADATA = { name: 0, buffer: 1 } as const;
export const SIGNATURE = { inputs: 0, outputs: 1, key: 2, subgraph: 4 } as const;
export const TENSOR_MAP = { name: 0, tensor: 1 } as const;
export const OPERATOR_CODE = { oldBuiltin: 0, custom: 1, builtin: 3 } as const;
export const SUBGRAPH = { tensors: 0, inputs: 1, outputs: 2, operators: 3, name: 4 } as const;
export const OPERATOR = {
  code: 0,
  inputs: 1,
  outputs: 2,
  options: 3,
  customOptions: 5,
  intermediates: 8,
  customOptionsOffset: 9,
  options2: 11,
} as const;
export const TENSOR = {
  shape: 0,
  type: 1,
  buffer: 2,
  name: 3,
  quantization: 4,
  isVariable: 5,
  sparsity: 6,
  shapeSignature: 7,
  hasRank: 8,
  externalBuffer: 10,
} as const;
export const QUANTIZATION = { scale: 2, zeroPoint: 3, details: 4, axis: 6 } as const;
export const SPARSITY = { traversalOrder: 0, blockMap: 1, levels: 2 } as const;
export const SPARSE_LEVEL = { format: 0, size: 1, segments: 2, indices: 4 } as const;
export const BLOCKWISE = { scales: 0, zeroPoints: 1, blockSize: 2, blockShape: 3 } as const;
