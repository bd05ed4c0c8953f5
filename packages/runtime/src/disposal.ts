/** What can be freed now, by `dispose` or by `using`. */
export interface Disposer {
  dispose(): void;
  [Symbol.dispose](): void;
}

/** Made on first use: not every host has one. */
let abandoned: FinalizationRegistry<() => void> | undefined;

/**
 * Makes the members that call `free`, once at most. Dropping `owner` calls it too, where the host tells of that,
 * so it must not refer to the owner.
 */
export function disposer(free: () => void, owner?: object): Disposer {
  // Where a host lacks the symbol, compilers of `using` look for this one.
  const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");
  let isFreed = false;
  const dispose = (): void => {
    if (isFreed) return;
    isFreed = true;
    // The registry is emptied only between tasks, so a long loop of runs would fill it.
    abandoned?.unregister(dispose);
    free();
  };
  if (owner && typeof FinalizationRegistry === "function") {
    abandoned ??= new FinalizationRegistry(callLate);
    abandoned.register(owner, dispose, dispose);
  }
  return { dispose, [DISPOSE]: dispose };
}

/** Declared out here, since a closure would keep the first thing that was registered alive. */
function callLate(dispose: () => void): void {
  dispose();
}
