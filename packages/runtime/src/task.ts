/**
 * Work that may have to wait for its device. It yields each promise that must settle before it goes on, so one text
 * serves devices that answer at once and those that do not.
 */
export type Task<Result = void> = Generator<Promise<unknown>, Result, void>;

/** Carries out a task on a device that never makes it wait. */
export function atOnce<Result>(task: Task<Result>): Result {
  return task.next().value as Result;
}
