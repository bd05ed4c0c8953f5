import { KernletError } from "@kernlet/tensor-types";

/** The error for a file that breaks the format's rules. */
export function damaged(problem: string): KernletError {
  return new KernletError("InvalidModel", `damaged model: ${problem}`);
}

/** The error for something that the format allows and Kernlet does not. */
export function unsupported(what: string): KernletError {
  return new KernletError("UnsupportedModel", `${what} is not supported`);
}

/** The entry of `list` at an index that the file gave. */
export function itemAt<T>(list: readonly T[], index: number, what: string): T {
  if (index >= 0 && index < list.length) return list[index];
  throw damaged(`${what} ${index} is used, but there are only ${list.length}`);
}

const READER_CODES = ["InvalidModel", "UnsupportedModel", "LimitExceeded"];

/** Runs `read`, and adds the place to its errors. What fails a check of another package is damage too. */
export function within<T>(place: () => string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof KernletError)) throw error;
    const message = `${error.message} (in ${place()})`;
    throw READER_CODES.includes(error.code) ? new KernletError(error.code, message) : damaged(message);
  }
}
