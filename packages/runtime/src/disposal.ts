/** What can be freed now, by `dispose` or by `using`. */
export interface Disposer {
  dispose(): void;
  [Symbol.dispose](): void;
}

/** Made on first use: not every host has one. */
let abandoned: FinalizationRegistry<() => void> | undefined;

export function disposer(dispose: () => void): Disposer {
  // Where a host lacks the symbol, compilers of `using` look for this one.
  const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");
  return { dispose, [DISPOSE]: dispose };
}

/** Calls `free` once `owner` has been collected. It must not refer to the owner, and may be called a second time. */
export function freeAfter(owner: object, free: () => void): void {
  abandoned ??= new FinalizationRegistry((late) => late());
  abandoned.register(owner, free);
}
