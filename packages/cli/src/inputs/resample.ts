/** The zero crossings of the filter on each side of a sample. */
const LOBES = 16;
/** How finely the filter is tabulated between two crossings. */
const PHASES = 512;
/** The filter cuts off a little under half the lower rate, since its edge is not sharp. */
const BANDWIDTH = 0.95;

function sinc(x: number): number {
  return x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x);
}

/** Sound at another sample rate, through a Lanczos filter, which removes what the new rate cannot hold. */
export function resample(samples: Float32Array, from: number, to: number): Float32Array {
  if (from === to) return samples;
  const filter = Float32Array.from(
    { length: LOBES * PHASES + 1 },
    (_, i) => sinc(i / PHASES) * sinc(i / PHASES / LOBES),
  );
  const cutoff = BANDWIDTH * Math.min(to / from, 1);
  const reach = LOBES / cutoff;
  return new Float32Array(Math.ceil((samples.length * to) / from)).map((_, i) => {
    const center = (i * from) / to;
    const last = Math.min(center + reach, samples.length - 1);
    let sum = 0;
    for (let at = Math.max(Math.ceil(center - reach), 0); at <= last; at++) {
      sum += samples[at] * filter[Math.round(Math.abs(at - center) * cutoff * PHASES)];
    }
    return sum * cutoff;
  });
}
