import { tensor } from "kernlet";

export const paint = (width, height, color = () => [0, 0, 0, 255]) => ({
  width,
  height,
  data: Uint8ClampedArray.from(
    { length: 4 * width * height },
    (_, i) => color((i >> 2) % width, Math.floor((i >> 2) / width))[i % 4],
  ),
});

/** A float tensor that is `rest` everywhere but where `parts` puts numbers, `step` apart from each start. */
export function sparse(shape, parts = {}, { rest = 0, step = 1 } = {}) {
  const data = new Float32Array(shape.reduce((a, b) => a * b)).fill(rest);
  for (const [start, values] of Object.entries(parts))
    for (const [i, value] of values.entries()) data[Number(start) + i * step] = value;
  return tensor("float32", shape, data);
}

/** A model that gives fixed outputs, or those that a function makes, and keeps a copy of each input. */
export function fake(shape, outputs, { properties, name = "x" } = {}) {
  const make = typeof outputs === "function" ? outputs : () => outputs;
  const seen = [];
  return {
    seen,
    inputs: [{ name, dtype: "float32", shape }],
    outputs: make(sparse(shape)).map(({ dtype, shape }, i) => ({ name: `y${i}`, dtype, shape })),
    metadata: properties && { inputs: [], outputs: [], properties },
    async run([input]) {
      seen.push(input.data.slice());
      return Object.fromEntries(make(input).map((output, i) => [`y${i}`, output]));
    },
  };
}

/** Rounds every number, for comparing. */
export const rounded = (value, digits = 2) =>
  JSON.parse(
    JSON.stringify(value, (_, own) =>
      typeof own === "number" ? +own.toFixed(digits) : ArrayBuffer.isView(own) ? [...own] : own,
    ),
  );
