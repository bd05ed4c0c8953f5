import type { Task } from "@kernlet/runtime/devices";

/** Carries out a model's tasks one at a time, in the order of their calls. One that need not wait starts at once. */
export class Turns {
  private readonly waiting: (() => void)[] = [];
  private isBusy = false;
  private isInTask = false;

  /** Resolves to the task's result. */
  take<Result>(start: () => Task<Result>): Promise<Result> {
    return new Promise((resolve, reject) =>
      this.after(() => {
        this.isBusy = true;
        this.drive(start()).then(resolve, reject);
      }),
    );
  }

  /** Does something once the tasks so far are done. */
  after(action: () => void): void {
    if (this.isBusy) this.waiting.push(action);
    else action();
  }

  /** The same, but at once for the task that is under way. */
  afterOthers(action: () => void): void {
    if (this.isInTask) action();
    else this.after(action);
  }

  private step<Result>(
    advance: () => IteratorResult<Promise<unknown>, Result>,
  ): IteratorResult<Promise<unknown>, Result> {
    this.isInTask = true;
    try {
      return advance();
    } finally {
      this.isInTask = false;
    }
  }

  private async drive<Result>(task: Task<Result>): Promise<Result> {
    try {
      let next = this.step(() => task.next());
      while (!next.done) {
        const resume = await next.value.then(
          () => () => task.next(),
          (error) => () => task.throw(error),
        );
        next = this.step(resume);
      }
      return next.value;
    } finally {
      this.isBusy = false;
      // A long line of tasks that never wait would otherwise nest.
      if (this.waiting.length > 0) {
        this.isBusy = true;
        queueMicrotask(() => this.goOn());
      }
    }
  }

  private goOn(): void {
    this.isBusy = false;
    while (!this.isBusy && this.waiting.length > 0) this.waiting.shift()?.();
  }
}
