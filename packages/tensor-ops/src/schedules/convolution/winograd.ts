import type { Value } from "@kernlet/kerngen";
import type { Slide } from "../../layout/geometry.ts";
import { produce } from "../../layout/map.ts";
import { type Edges, padWith } from "../../layout/pad.ts";
import { coordinatesOf, loopInPieces, offsetOf } from "../../trace/emit.ts";
import { deriveConstant, isConstant, newOperand, type Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { multiply } from "../matmul/product.ts";

/** Winograd's F(size, 3) along one axis: `size` outputs from `size + 2` products (Lavin and Gray, 2015). */
interface Scheme {
  readonly size: number;
  readonly filter: readonly (readonly number[])[];
  input(d: readonly Value[]): Value[];
  output(m: readonly Value[]): Value[];
}

const SCHEMES: readonly Scheme[] = [
  {
    size: 2,
    filter: [
      [1, 0, 0],
      [0.5, 0.5, 0.5],
      [0.5, -0.5, 0.5],
      [0, 0, 1],
    ],
    input: (d) => [d[0].sub(d[2]), d[1].add(d[2]), d[2].sub(d[1]), d[1].sub(d[3])],
    output: (m) => [m[0].add(m[1]).add(m[2]), m[1].sub(m[2]).sub(m[3])],
  },
  {
    size: 4,
    // Rows are scaled by 24, which `transformFilter` takes out again.
    filter: [
      [6, 0, 0],
      [-4, -4, -4],
      [-4, 4, -4],
      [1, 2, 4],
      [1, -2, 4],
      [0, 0, 24],
    ],
    input(d) {
      const [even, odd, near, far] = [d[2].mulAdd(-4, d[4]), d[1].mulAdd(-4, d[3]), d[4].sub(d[2]), d[3].sub(d[1])];
      return [
        d[0].sub(d[2]).mulAdd(4, near),
        even.add(odd),
        even.sub(odd),
        far.mulAdd(2, near),
        far.mulAdd(-2, near),
        far.mulAdd(-4, d[5].sub(d[3])),
      ];
    },
    output(m) {
      const [sum, difference, farSum, farDifference] = [m[1].add(m[2]), m[1].sub(m[2]), m[3].add(m[4]), m[3].sub(m[4])];
      return [
        m[0].add(sum).add(farSum),
        farDifference.mulAdd(2, difference),
        farSum.mulAdd(4, sum),
        farDifference.mulAdd(8, difference).add(m[5]),
      ];
    },
  },
];

/** With fewer tiles than this, reading the larger filter costs more than the products saved. */
const LEAST_TILES = 12;

function tilesOf({ size }: Scheme, { output }: Slide): number {
  return Math.ceil(output / size);
}

/** The scheme that does a convolution in the least time, if any is clearly quicker than doing it directly. */
export function winogradFor(
  trace: Trace,
  input: Operand,
  filter: Operand,
  slides: readonly Slide[],
): Scheme | undefined {
  const isPlain =
    slides.length === 2 && slides.every(({ taps, stride, dilation }) => taps === 3 && stride === 1 && dilation === 1);
  const [outputs, , , channels] = filter.shape;
  if (!isPlain || filter.dtype !== "float32" || !isConstant(filter) || trace.target.lanes === 1) return undefined;
  let best: Scheme | undefined;
  // Costs are in multiply-adds. Transforming a value, there or back, takes about as long as ten.
  let least = 0.8 * slides[0].output * slides[1].output * 9 * channels * outputs;
  for (const scheme of SCHEMES) {
    const tiles = tilesOf(scheme, slides[0]) * tilesOf(scheme, slides[1]);
    const cost = tiles * (scheme.size + 2) ** 2 * (channels * outputs + 10 * (channels + outputs));
    if (tiles * input.shape[0] >= LEAST_TILES && cost < least) [best, least] = [scheme, cost];
  }
  return best;
}

/** Applies a transform along both axes of a square. */
function inBothAxes(square: readonly Value[][], transform: (line: readonly Value[]) => Value[]): Value[][] {
  const turn = (lines: readonly Value[][]): Value[][] => lines[0].map((_, i) => lines.map((line) => line[i]));
  return turn(turn(square.map(transform)).map(transform));
}

function transformFilter({ filter: rows }: Scheme, filter: Operand): Operand {
  const [outputs, , , channels] = filter.shape;
  const scale = rows[rows.length - 1][2] ** -2;
  const type = { dtype: "float32", shape: [rows.length ** 2, outputs, channels] } as const;
  return deriveConstant([filter], "winograd", type, (result, { data }) => {
    const factors = rows.flatMap((a) => rows.map((b) => a.flatMap((y) => b.map((x) => y * x * scale))));
    for (const [point, weights] of factors.entries()) {
      for (let output = 0; output < outputs; output++) {
        for (let channel = 0; channel < channels; channel++) {
          let sum = 0;
          for (let tap = 0; tap < 9; tap++)
            sum += weights[tap] * (data[(output * 9 + tap) * channels + channel] as number);
          result[(point * outputs + output) * channels + channel] = sum;
        }
      }
    }
  });
}

/** A 3 by 3 convolution with a quarter to a half of the multiplications: transform tiles, multiply, transform back. */
export function convolveWinograd(
  trace: Trace,
  scheme: Scheme,
  input: Operand,
  filter: Operand,
  slides: readonly Slide[],
  bias?: Operand,
): Operand {
  const { lanes } = trace.target;
  const { size } = scheme;
  const [outputs, , , channels] = filter.shape;
  const grid = [input.shape[0], ...slides.map((slide) => tilesOf(scheme, slide))];
  const tiles = grid[0] * grid[1] * grid[2];
  const side = Array.from({ length: size + 2 }, (_, i) => i);
  const points = side.length ** 2;
  const edges = slides.map(
    ({ input, before }, axis): Edges => [before, Math.max(0, grid[1 + axis] * size + 2 - before - input)],
  );
  const padded = padWith(trace, input, [[0, 0], ...edges, [0, 0]], 0);
  const [, height, width] = padded.shape;

  const spectra = newOperand({ dtype: "float32", shape: [tiles, points, channels] });
  trace.kernel({
    name: "winogradIn",
    inputs: [padded],
    outputs: [spectra],
    build(k, [image, result]) {
      k.parallel(tiles, (tile) => {
        const corner = offsetOf(coordinatesOf(tile, grid), [height * width, size * width, size]);
        loopInPieces(k, channels, lanes, (at, count) => {
          const square = side.map((y) =>
            side.map((x) =>
              image.load(
                corner
                  .add(y * width + x)
                  .mul(channels)
                  .add(at),
                lanes,
                { count },
              ),
            ),
          );
          for (const [point, value] of inBothAxes(square, scheme.input).flat().entries()) {
            result.store(tile.mul(points).add(point).mul(channels).add(at), value, { count });
          }
        });
      });
    },
  });

  const products = multiply(trace, {
    left: spectra,
    rows: [{ size: tiles, stride: points * channels }],
    depth: [{ size: channels, stride: 1 }],
    right: {
      operand: transformFilter(scheme, filter),
      zeroPoint: 0,
      count: points,
      taps: 1,
      channels,
      columns: outputs,
      transposed: true,
    },
    batches: [{ size: points, left: channels, right: 1, row: 0, column: outputs }],
    shape: [tiles, points * outputs],
  });

  const [y, x] = slides;
  return produce(
    trace,
    { dtype: "float32", shape: [grid[0], y.output, x.output, outputs] },
    [grid[0] * y.output * x.output, outputs],
    {
      name: "winogradOut",
      inputs: bias ? [products, bias] : [products],
      build(k, [source, firsts], sink) {
        k.parallel(tiles, (tile) => {
          const [batch, top, left] = coordinatesOf(tile, grid).map((at, axis) => (axis === 0 ? at : at.mul(size)));
          const corner = offsetOf([batch, top, left], [y.output * x.output, x.output, 1]);
          loopInPieces(k, outputs, lanes, (at, count) => {
            const square = side.map((row) =>
              side.map((column) =>
                source.load(
                  tile
                    .mul(points)
                    .add(row * side.length + column)
                    .mul(outputs)
                    .add(at),
                  lanes,
                  { count },
                ),
              ),
            );
            // The point at (1, 1) goes into every output with a factor of 1.
            if (firsts) square[1][1] = square[1][1].add(firsts.load(at, lanes, { count }));
            for (const [i, value] of inBothAxes(square, scheme.output).flat().entries()) {
              const [row, column] = [Math.floor(i / size), i % size];
              const emit = (): void => sink(corner.add(row * x.output + column), at, [value], count);
              if (row < (y.output % size || size) && column < (x.output % size || size)) emit();
              else k.if(top.lt(y.output - row).and(left.lt(x.output - column)), emit);
            }
          });
        });
      },
    },
  );
}
