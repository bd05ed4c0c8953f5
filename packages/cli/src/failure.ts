import { KernletError } from "@kernlet/tensor-types";

/** The command's exit codes, other than 0. */
export const EXIT = {
  failed: 1,
  usage: 2,
  badModel: 3,
  unsupported: 4,
  badInput: 5,
  cannotWrite: 6,
  noDevice: 7,
} as const;

/** The errors that have an exit code of their own, at any stage. */
function exitCodeOf(code: string): number | undefined {
  if (code === "MissingShape") return EXIT.usage;
  if (code === "DeviceUnavailable") return EXIT.noDevice;
  return code.startsWith("Unsupported") ? EXIT.unsupported : undefined;
}

/** What an error says, in words for a person at a terminal. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { code } = error as NodeJS.ErrnoException;
  if (code === "MemoryLimit") return `${error.message}; set it with --memory-limit, up to 4GiB`;
  if (code === "MissingShape") return `${error.message} with --shape NAME=SIZES`;
  return code === "EISDIR" ? "it is a folder, not a file" : error.message;
}

/** An error that ends the command with an exit code. */
export class Failure extends KernletError {
  readonly exitCode: number;

  constructor(exitCode: number, code: string, message: string) {
    super(code, message);
    this.exitCode = exitCode;
  }

  /** Gives any error an exit code, unless it has one. `subject` goes before its message. */
  static from(error: unknown, exitCode: number, subject?: string): Failure {
    if (error instanceof Failure) return error;
    const about = (message: string): string => (subject ? `${subject}: ${message}` : message);
    // Whatever is wrong with a model comes as a KernletError, so any other is not the model's fault.
    if (exitCode === EXIT.badModel && !(error instanceof KernletError)) {
      return new Failure(EXIT.failed, "InternalError", about(`Kernlet itself failed, with ${String(error)}`));
    }
    const code = error instanceof KernletError ? error.code : "Failed";
    return new Failure(exitCodeOf(code) ?? exitCode, code, about(messageOf(error)));
  }
}

/** The error for a command line that is wrong. */
export function wrongUsage(problem: string, code = "InvalidArgument"): Failure {
  return new Failure(EXIT.usage, code, problem);
}

/** Runs one stage of a command, so that whatever goes wrong in it has the stage's exit code and names its subject. */
export async function stage<T>(exitCode: number, subject: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw Failure.from(error, exitCode, subject);
  }
}
