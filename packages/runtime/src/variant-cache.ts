/** The most that the cached variants may weigh together. A variant weighs its kernel calls, plus a fixed part. */
const MOST_WEIGHT = 8192;
const FIXED_WEIGHT = 16;

/** Something compiled for one combination of shapes. */
export interface Variant {
  readonly calls: number;
  release(): void;
}

/** Keeps the variants of a model that were used last, and releases the others. */
export class VariantCache<V extends Variant> {
  /** From the least to the most recently used. */
  private readonly entries = new Map<string, { readonly variant: V; users: number }>();
  private weight = 0;

  /** Runs `use` on the variant for `key`, which is not released meanwhile. */
  with<T>(key: string, make: () => V, use: (variant: V) => T): T {
    let entry = this.entries.get(key);
    if (!entry) {
      entry = { variant: make(), users: 0 };
      this.weight += entry.variant.calls + FIXED_WEIGHT;
    }
    this.entries.delete(key);
    this.entries.set(key, entry);
    entry.users++;
    try {
      // Only now, when the new variant holds the weights that it shares with the old ones.
      this.trim();
      return use(entry.variant);
    } finally {
      entry.users--;
    }
  }

  private trim(): void {
    for (const [key, { variant, users }] of this.entries) {
      if (this.weight <= MOST_WEIGHT) return;
      if (users > 0) continue;
      this.entries.delete(key);
      this.weight -= variant.calls + FIXED_WEIGHT;
      variant.release();
    }
  }
}
