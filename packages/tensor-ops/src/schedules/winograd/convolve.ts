import type { KernelBuffer, KernelBuilder } from "@kernlet/kerngen";
import { planned, produce } from "../../layout/map.ts";
import { type Edges, padWith } from "../../layout/pad.ts";
import { isFixed, leastOf, minus, plus, quotientUp, type Size, times } from "../../sizes/arithmetic.ts";
import { countOf, pinned } from "../../sizes/shapes.ts";
import type { Convolution } from "../../trace/backend.ts";
import { indexOf, offsetOf, parallel } from "../../trace/loops.ts";
import { type FixedOperand, newOperand, type Operand } from "../../trace/operand.ts";
import type { Sink } from "../../trace/steps.ts";
import type { Trace } from "../../trace/trace.ts";
import { multiply, type Product, planProduct } from "../matmul/product.ts";
import { type Plan, writeProduct } from "../matmul/walk-tiles.ts";
import { transformFilter } from "./filter.ts";
import type { Scheme } from "./schemes.ts";
import { pointsOf, type Tiling, transformInput, transformOutput } from "./transforms.ts";

/** Every usual height of a product's tile divides this. */
const BAND_TILES = 24;
/** Where the transformed images would take more than this, they are made and used a band at a time. */
const MOST_STAGED_BYTES = 2 ** 23;

/** The product of `tiles` transformed tiles, as `[tiles, points, channels]`, with the transformed filter. */
function productOf({ scheme, channels, outputs }: Tiling, left: Operand, filter: FixedOperand, tiles: Size): Product {
  const points = pointsOf(scheme);
  return {
    left,
    rows: [{ size: tiles, stride: points * channels }],
    depth: [{ size: channels, stride: 1 }],
    right: {
      operand: filter,
      zeroPoint: 0,
      stack: [{ size: 9, stride: channels }],
      offset: 0,
      taps: 1,
      channels,
      columns: outputs,
      rowStride: 1,
      columnStride: 9 * channels,
    },
    transformRight: (packed) => transformFilter(scheme, pinned(packed)),
    batches: [{ size: points, left: channels, right: 1, row: 0, column: outputs }],
    shape: [tiles, points * outputs],
  };
}

function writeOutput(k: KernelBuilder, buffers: readonly KernelBuffer[], sink: Sink, tiling: Tiling): void {
  parallel(k, countOf(tiling.grid), (tile) => transformOutput(k, tiling, buffers, tile, sink, tile));
}

/** Each task takes a band of tiles through all three stages, in scratch memory. */
function writeBands(
  k: KernelBuilder,
  [image, packed, bias]: readonly KernelBuffer[],
  sink: Sink,
  [tiling, plan]: [Tiling, Plan],
): void {
  const points = pointsOf(tiling.scheme);
  const [spectra, products] = [tiling.channels, tiling.outputs].map((size) =>
    k.scratch("f32", BAND_TILES * points * size),
  );
  const keep: Sink = (slot, column, values, count) =>
    products.store(offsetOf([slot, column], [points * tiling.outputs, 1]), values, { count });
  const tiles = countOf(tiling.grid);
  parallel(k, quotientUp(tiles, BAND_TILES), (band) => {
    const first = band.mul(BAND_TILES).min(indexOf(minus(tiles, BAND_TILES)));
    k.loop(BAND_TILES, (slot) => transformInput(k, tiling, image, first.add(slot), spectra, slot));
    writeProduct(k, [spectra, packed], keep, plan, (_, tasks, body) => k.loop(indexOf(tasks), body));
    k.loop(BAND_TILES, (slot) => transformOutput(k, tiling, [products, bias], slot, sink, first.add(slot)));
  });
}

/** A 3 by 3 convolution with a quarter to a half of the multiplications: transform tiles, multiply, transform back. */
export function convolveWinograd(trace: Trace, scheme: Scheme, { input, filter, slides, bias }: Convolution): Operand {
  const [outputs, , , channels] = filter.shape;
  const sides = slides.map(({ output }) => output);
  const grid = [input.shape[0], ...sides.map((side) => quotientUp(side, scheme.size))];
  const edges = slides.map(
    ({ input, before }, axis): Edges => [
      before,
      minus(plus(times(grid[1 + axis], scheme.size), 2), plus(before, input)),
    ],
  );
  const image = padWith(trace, input, [[0, 0], ...edges, [0, 0]], 0);
  const [lanes, padded, biases] = [trace.target.lanes, image.shape.slice(1, 3), bias ? [bias] : []];
  const tiling: Tiling = { scheme, lanes, grid, padded, sides, channels, outputs, hasBias: bias !== undefined };
  const finish = (kernel: Parameters<typeof produce>[3]): Operand =>
    produce(
      trace,
      { dtype: "float32", shape: [grid[0], ...sides, outputs] },
      [countOf([grid[0], ...sides]), outputs],
      kernel,
    );

  const tiles = countOf(grid);
  const isLarge = !isFixed(tiles) || 4 * tiles * pointsOf(scheme) * (channels + outputs) > MOST_STAGED_BYTES;
  if (isLarge && leastOf(tiles) >= BAND_TILES) {
    const [plan, [packed]] = planProduct(trace, productOf(tiling, image, filter, BAND_TILES));
    const multiplyAdds = times(tiles, pointsOf(scheme) * channels * outputs);
    return finish({
      name: "winograd",
      inputs: [image, packed, ...biases],
      multiplyAdds,
      ...planned("f32", writeBands, [tiling, plan]),
    });
  }
  const spectra = newOperand({ dtype: "float32", shape: [tiles, pointsOf(scheme), channels] });
  trace.kernel({
    name: "winogradIn",
    inputs: [image],
    outputs: [spectra],
    build: (k, [from, to]) => parallel(k, tiles, (tile) => transformInput(k, tiling, from, tile, to, tile)),
  });
  const products = multiply(trace, productOf(tiling, spectra, filter, tiles));
  return finish({ name: "winogradOut", inputs: [products, ...biases], ...planned("f32", writeOutput, tiling) });
}
