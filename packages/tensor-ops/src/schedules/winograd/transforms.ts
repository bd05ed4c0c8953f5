import type { KernelBuffer, KernelBuilder, Value } from "@kernlet/kerngen";
import { isFixed, minus, times } from "../../sizes/arithmetic.ts";
import { countOf, type Sizes } from "../../sizes/shapes.ts";
import { coordinatesOf, indexOf, loopInPieces, offsetOf } from "../../trace/loops.ts";
import type { Sink } from "../../trace/steps.ts";
import type { Scheme } from "./schemes.ts";

/** How the images of a convolution are cut into tiles. */
export interface Tiling {
  readonly scheme: Scheme;
  readonly lanes: number;
  /** How many images there are, and how many tiles each has down and across. */
  readonly grid: Sizes;
  /** The height and width of the padded input, and of the output. */
  readonly padded: Sizes;
  readonly sides: Sizes;
  readonly channels: number;
  readonly outputs: number;
  readonly hasBias: boolean;
}

/** How many products a tile has for each pair of channels. */
export function pointsOf({ size }: Scheme): number {
  return (size + 2) ** 2;
}

function squareOf({ size }: Scheme, at: (row: number, column: number) => Value): Value[][] {
  const side = Array.from({ length: size + 2 }, (_, i) => i);
  return side.map((row) => side.map((column) => at(row, column)));
}

/** Applies a transform along both axes of a square. */
export function inBothAxes(square: readonly Value[][], transform: (line: readonly Value[]) => Value[]): Value[] {
  const turn = (lines: readonly Value[][]): Value[][] => lines[0].map((_, i) => lines.map((line) => line[i]));
  return turn(turn(square.map(transform)).map(transform)).flat();
}

/** Transforms one tile of the padded image into row `slot` of `[slots, points, channels]`. */
export function transformInput(
  k: KernelBuilder,
  tiling: Tiling,
  image: KernelBuffer,
  tile: Value,
  spectra: KernelBuffer,
  slot: Value,
): void {
  const { scheme, lanes, grid, padded, channels } = tiling;
  const width = padded[1];
  const corner = offsetOf(coordinatesOf(tile, grid), [countOf(padded), times(scheme.size, width), scheme.size]);
  const lines = Array.from({ length: scheme.size + 2 }, (_, y) => corner.add(offsetOf([y], [width])));
  loopInPieces(k, channels, lanes, (at, count) => {
    const square = squareOf(scheme, (y, x) => image.load(lines[y].add(x).mul(channels).add(at), lanes, { count }));
    for (const [point, value] of inBothAxes(square, scheme.input).entries()) {
      spectra.store(slot.mul(pointsOf(scheme)).add(point).mul(channels).add(at), value, { count });
    }
  });
}

/** Transforms row `slot` of `[slots, points, outputs]` into one tile of the output, and hands that to the sink. */
export function transformOutput(
  k: KernelBuilder,
  tiling: Tiling,
  [products, bias]: readonly KernelBuffer[],
  slot: Value,
  sink: Sink,
  tile: Value,
): void {
  const { scheme, lanes, grid, sides, outputs } = tiling;
  const { size } = scheme;
  const [batch, top, left] = coordinatesOf(tile, grid).map((at, axis) => (axis === 0 ? at : at.mul(size)));
  const corner = offsetOf([batch, top, left], [countOf(sides), sides[1], 1]);
  // This many rows and columns lie inside the image in every tile.
  const [rows, columns] = sides.map((side) => (isFixed(side) ? side % size || size : 1));
  loopInPieces(k, outputs, lanes, (at, count) => {
    const first = slot.mul(pointsOf(scheme) * outputs).add(at);
    const square = squareOf(scheme, (y, x) =>
      products.load(first.add((y * (size + 2) + x) * outputs), lanes, { count }),
    );
    // The point at (1, 1) goes into every output with a factor of 1.
    if (tiling.hasBias) square[1][1] = square[1][1].add(bias.load(at, lanes, { count }));
    for (const [i, value] of inBothAxes(square, scheme.output).entries()) {
      const [row, column] = [Math.floor(i / size), i % size];
      const emit = (): void => sink(corner.add(offsetOf([row, column], [sides[1], 1])), at, [value], count);
      if (row < rows && column < columns) emit();
      else k.if(top.lt(indexOf(minus(sides[0], row))).and(left.lt(indexOf(minus(sides[1], column)))), emit);
    }
  });
}
