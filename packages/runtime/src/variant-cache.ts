/** The most that the cached variants may weigh together. A variant weighs its kernel calls, plus a fixed part. */
const MOST_WEIGHT = 8192;
const FIXED_WEIGHT = 16;

/** Something compiled for arguments of certain shapes. */
export interface Variant {
  readonly calls: number;
  release(): void;
}

/** A variant in the cache. It is not released while it has users. */
export interface Cached<V> {
  readonly variant: V;
  readonly key: string;
  users: number;
}

/** Keeps the variants of a model that were used last, and releases the others. */
export class VariantCache<V extends Variant> {
  /** From the least to the most recently used. */
  private readonly entries = new Set<Cached<V>>();
  private readonly byKey = new Map<string, Cached<V>[]>();
  private latest: Cached<V> | undefined;
  private weight = 0;

  /** The first variant under `key` that `fits`. */
  find(key: string, fits: (variant: V) => boolean): Cached<V> | undefined {
    const entry = this.byKey.get(key)?.find(({ variant }) => fits(variant));
    if (entry && entry !== this.latest) {
      this.entries.delete(entry);
      this.entries.add(entry);
      this.latest = entry;
    }
    return entry;
  }

  /** Old variants go only now, when the new one holds the weights that it shares with them. */
  add(key: string, variant: V): Cached<V> {
    const entry = { variant, key, users: 0 };
    this.weight += variant.calls + FIXED_WEIGHT;
    this.trim(MOST_WEIGHT);
    this.entries.add(entry);
    this.byKey.set(key, [...(this.byKey.get(key) ?? []), entry]);
    this.latest = entry;
    return entry;
  }

  /** Releases idle variants, the oldest first, until the rest weigh no more than `most`. */
  trim(most: number): void {
    for (const entry of this.entries) {
      if (this.weight <= most) return;
      if (entry.users > 0) continue;
      const others = this.byKey.get(entry.key)?.filter((other) => other !== entry) ?? [];
      if (others.length > 0) this.byKey.set(entry.key, others);
      else this.byKey.delete(entry.key);
      this.entries.delete(entry);
      this.weight -= entry.variant.calls + FIXED_WEIGHT;
      entry.variant.release();
    }
  }
}
