import { KernletError } from "kernlet";

/** The error for a call that ONNX Runtime refuses too. */
export function invalid(problem: string): KernletError {
  return new KernletError("InvalidArgument", problem);
}

/** The error for something that ONNX Runtime offers, and that a program cannot do without unnoticed. */
export function lacking(what: string): KernletError {
  return new KernletError("UnsupportedModel", `Kernlet does not support ${what}`);
}

export function isOutOfRoom(error: unknown): boolean {
  return error instanceof KernletError && (error.code === "MemoryLimit" || error.code === "OutOfMemory");
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** Checks an argument that holds options, and may be left out. */
export function optionsIn<Options extends object>(given: unknown): Partial<Options> {
  if (given === undefined || isObject(given)) return given ?? {};
  throw invalid("the options must be an object");
}
