export { KernletError } from "@kernlet/tensor-types";
export { createFixedRegistry, type FixedFuncRegistry, type FixedRegistryOptions } from "./fixed-registry.ts";
export { type BlobOptions, decodeNamesBlob, encodeNamesBlob, parseRegistry } from "./names-blob.ts";
export { type AnyFunction, ReadonlyFuncRegistry } from "./readonly-registry.ts";
export { FuncRegistry, type SetOptions, type TypedFuncRegistry } from "./registry.ts";
export { tvmErrorCode, tvmErrorCodes } from "./tvm-codes.ts";
