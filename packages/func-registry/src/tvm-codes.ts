import { KernletError } from "@kernlet/tensor-types";

/** The numbers that TVM's C runtime gives to the errors that it shares with this package. */
export const tvmErrorCodes = {
  NameNotFound: 0x100,
  IndexInvalid: 0x101,
  RegistryFull: 0x102,
  AlreadyDefined: 0x103,
  BufferTooSmall: 0x104,
} as const;

/** TVM's number for a caught error, or `undefined` if it has none. */
export function tvmErrorCode(error: unknown): number | undefined {
  if (!(error instanceof KernletError) || !Object.hasOwn(tvmErrorCodes, error.code)) return undefined;
  return tvmErrorCodes[error.code as keyof typeof tvmErrorCodes];
}
