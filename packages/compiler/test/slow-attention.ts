import { tensor } from "@kernlet/tensor-types";

/** An element of a tensor of up to four axes that is broadcast. */
function at({ shape, data }, ...position) {
  return data[shape.reduce((sum, size, axis) => sum * size + (position[axis + 4 - shape.length] % size), 0)];
}

/** Attention by its definition, on `[batches, heads, length, size]`. */
export function attendSlowly({ query, key, value, mask, starts, lengths, sinks }, options = {}) {
  const [[batches, heads, queries, size], [, groups, keys, valueSize]] = [query.shape, value.shape];
  const { scale = size ** -0.5, softcap, before = Infinity, after = Infinity } = options;
  const results = [];
  for (let row = 0; row < batches * heads * queries; row++) {
    const [b, h, q] = [Math.floor(row / queries / heads), Math.floor(row / queries) % heads, row % queries];
    const [group, position] = [Math.floor(h / (heads / groups)), q + (starts?.data[b] ?? 0)];
    const scores = Array.from({ length: keys }, (_, k) => {
      let score = 0;
      for (let i = 0; i < size; i++) score += at(query, b, h, q, i) * at(key, b, group, k, i) * scale;
      if (softcap) score = softcap * Math.tanh(score / softcap);
      const own = mask && at(mask, b, h, q, k);
      if (mask) score = mask.dtype === "bool" ? (own ? score : -Infinity) : Math.fround(score + own);
      return k < position - before || k > position + after || k >= (lengths?.data[b] ?? keys) ? -Infinity : score;
    });
    const sink = sinks?.data[h] ?? -Infinity;
    const best = Math.max(sink, ...scores);
    const weights = scores.map((score) => Math.exp(score - best));
    const total = weights.reduce((a, b) => a + b, Math.exp(sink - best));
    for (let i = 0; i < valueSize; i++) {
      results.push(
        best === -Infinity ? 0 : weights.reduce((sum, w, k) => sum + (w / total) * at(value, b, group, k, i), 0),
      );
    }
  }
  return tensor("float32", [batches, heads, queries, valueSize], results);
}
