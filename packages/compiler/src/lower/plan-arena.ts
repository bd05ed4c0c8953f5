/** A buffer that is in use from step `first` to step `last`. */
export interface Lifetime {
  readonly bytes: number;
  readonly first: number;
  readonly last: number;
}

/** Offsets at which no two buffers that are in use together overlap. */
export interface ArenaPlan {
  readonly offsets: readonly number[];
  readonly bytes: number;
}

/** Placing the largest buffer first packs best, but compares every pair. */
const MOST_FOR_LARGEST_FIRST = 1000;

interface Span {
  start: number;
  end: number;
}

function largestFirst(buffers: readonly Lifetime[]): number[] {
  const offsets = buffers.map(() => 0);
  /** In order of offset. */
  const placed: number[] = [];
  for (const index of [...buffers.keys()].sort((a, b) => buffers[b].bytes - buffers[a].bytes)) {
    const { bytes, first, last } = buffers[index];
    let offset = 0;
    for (const other of placed) {
      if (buffers[other].last < first || buffers[other].first > last) continue;
      if (offsets[other] >= offset + bytes) break;
      offset = Math.max(offset, offsets[other] + buffers[other].bytes);
    }
    offsets[index] = offset;
    placed.splice(placed.findLastIndex((other) => offsets[other] <= offset) + 1, 0, index);
  }
  return offsets;
}

function inOrderOfUse(buffers: readonly Lifetime[]): number[] {
  const offsets = buffers.map(() => 0);
  const gaps: Span[] = [{ start: 0, end: Infinity }];
  const byEnd = [...buffers.keys()]
    .filter((index) => buffers[index].bytes > 0)
    .sort((a, b) => buffers[b].last - buffers[a].last);
  for (const index of byEnd.toSorted((a, b) => buffers[a].first - buffers[b].first)) {
    while (buffers[byEnd[byEnd.length - 1]].last < buffers[index].first) {
      const done = byEnd.pop() as number;
      const freed = { start: offsets[done], end: offsets[done] + buffers[done].bytes };
      const at = gaps.findIndex(({ start }) => start >= freed.end);
      if (gaps[at].start === freed.end) gaps[at].start = freed.start;
      else gaps.splice(at, 0, freed);
      if (gaps[at - 1]?.end === freed.start) gaps[at - 1].end = gaps.splice(at, 1)[0].end;
    }
    const at = gaps.findIndex(({ start, end }) => end - start >= buffers[index].bytes);
    offsets[index] = gaps[at].start;
    gaps[at].start += buffers[index].bytes;
    if (gaps[at].start === gaps[at].end) gaps.splice(at, 1);
  }
  return offsets;
}

/** Lays buffers out in one arena, each at a multiple of `alignment`. */
export function planArena(lifetimes: readonly Lifetime[], alignment: number): ArenaPlan {
  const buffers = lifetimes.map((buffer) => ({ ...buffer, bytes: Math.ceil(buffer.bytes / alignment) * alignment }));
  const strategies = buffers.length <= MOST_FOR_LARGEST_FIRST ? [largestFirst, inOrderOfUse] : [inOrderOfUse];
  return strategies
    .map((place) => place(buffers))
    .map((offsets) => ({
      offsets,
      bytes: offsets.reduce((end, offset, i) => Math.max(end, offset + buffers[i].bytes), 0),
    }))
    .reduce((best, plan) => (plan.bytes < best.bytes ? plan : best));
}

/**
 * For buffers in the order of their offsets in some plan, the earlier ones that each must lie above. Stacked like
 * that, they do not overlap at any sizes. Only neighbours are listed, since the others follow from those.
 */
export function stackingOf(buffers: readonly Lifetime[]): number[][] {
  const above = buffers.map((): number[] => []);
  let live: number[] = [];
  for (const index of [...buffers.keys()].sort((a, b) => buffers[a].first - buffers[b].first)) {
    live = live.filter((other) => buffers[other].last >= buffers[index].first);
    const at = live.findLastIndex((other) => other < index) + 1;
    if (at > 0) above[index].push(live[at - 1]);
    if (at < live.length) above[live[at]].push(index);
    live.splice(at, 0, index);
  }
  return above;
}
