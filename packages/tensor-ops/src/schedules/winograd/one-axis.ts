// Winograd's method along one axis alone, for windows that are not 3 by 3: long filters over signals, 5 by 5, 1 by 7.
// What is left along the other axes is an ordinary convolution for each of the scheme's products.
import type { KernelBuffer, KernelBuilder, Value } from "@kernlet/kerngen";
import { elementCount } from "@kernlet/tensor-types";
import { planned, produce } from "../../layout/map.ts";
import { type Edges, padWith } from "../../layout/pad.ts";
import { atLeast, isFixed, minus, plus, quotientUp, type Size, times, usualOf } from "../../sizes/arithmetic.ts";
import { countOf, denseStrides, type Sizes } from "../../sizes/shapes.ts";
import type { Convolution } from "../../trace/backend.ts";
import { coordinatesOf, indexOf, loopInPieces, offsetOf, parallel } from "../../trace/loops.ts";
import { deriveConstant, type FixedOperand, isConstant, type Operand } from "../../trace/operand.ts";
import type { Sink } from "../../trace/steps.ts";
import type { Trace } from "../../trace/trace.ts";
import { multiply } from "../matmul/product.ts";
import { denseMatrices } from "../matmul/weights.ts";
import { LEAST_TILES, SCHEMES, type Scheme } from "./schemes.ts";

/** The outputs of a tile. */
const SIZE = 4;
/** Larger tensors go through the direct form, which needs no room between its input and its output. */
const MOST_STAGED_BYTES = 2 ** 27;

function sumAndDifference(a: Value, b: Value): Value[] {
  return [a.add(b), a.sub(b)];
}

/** F(4, 5), at the points 0, ±1, ±2, ±1/2 and infinity. */
const FIVE_TAPS: Scheme = {
  size: SIZE,
  filter: [
    [90, 0, 0, 0, 0],
    [-20, -20, -20, -20, -20],
    [-20, 20, -20, 20, -20],
    [1, 2, 4, 8, 16],
    [1, -2, 4, -8, 16],
    [64, 32, 16, 8, 4],
    [64, -32, 16, -8, 4],
    [0, 0, 0, 0, 90],
  ],
  input: (d) => [
    d[4].sub(d[2]).mulAdd(5.25, d[0].sub(d[6])),
    ...sumAndDifference(d[4].mulAdd(-4.25, d[2].add(d[6])), d[3].mulAdd(-4.25, d[1].add(d[5]))),
    ...sumAndDifference(d[4].mulAdd(-1.25, d[2].mulAdd(0.25, d[6])), d[5].mulAdd(2, d[1].mulAdd(0.5, d[3].mul(-2.5)))),
    ...sumAndDifference(d[4].mulAdd(-5, d[2].mulAdd(4, d[6])), d[1].mulAdd(2, d[5].mulAdd(0.5, d[3].mul(-2.5)))),
    d[3].sub(d[5]).mulAdd(5.25, d[7].sub(d[1])),
  ],
  output(m) {
    const [one, two, half] = [1, 3, 5].map((at) => sumAndDifference(m[at], m[at + 1]));
    const power = (n: number): Value => half[n % 2].mulAdd(2 ** -n, two[n % 2].mulAdd(2 ** n, one[n % 2]));
    return [m[0].add(one[0]).add(two[0]).add(half[0]), power(1), power(2), power(3).add(m[7])];
  },
};

/** A filter of more than five taps is cut into pieces a tile apart, which all read the same transformed input. */
function piecesOf(taps: number): [scheme: Scheme, pieces: number] {
  return taps === 3 ? [SCHEMES[1], 1] : [FIVE_TAPS, Math.ceil((taps - 1) / SIZE)];
}

/** A tensor as `[outer, length, inner, channels]`, of which the length is cut into tiles. */
interface Line {
  readonly taps: number;
  readonly lanes: number;
  /** The outer positions, the tiles and the inner positions. */
  readonly grid: Sizes;
  readonly length: Size;
  readonly channels: number;
}

/** The first position of a task's tile, and that tile's place along the axis. */
function cornerOf({ grid, length }: Line, task: Value): [position: Value, along: Value] {
  const coordinates = coordinatesOf(task, grid);
  return [offsetOf(coordinates, [times(length, grid[2]), times(SIZE, grid[2]), 1]), coordinates[1].mul(SIZE)];
}

/** Gives `[points, ...grid, channels]`. */
function writeInput(k: KernelBuilder, [image]: readonly KernelBuffer[], sink: Sink, line: Line): void {
  const { lanes, grid, channels } = line;
  const [scheme] = piecesOf(line.taps);
  parallel(k, countOf(grid), (task) => {
    const [corner] = cornerOf(line, task);
    const starts = scheme.filter.map((_, i) => corner.add(offsetOf([i], [grid[2]])).mul(channels));
    loopInPieces(k, channels, lanes, (at, count) => {
      const points = scheme.input(starts.map((start) => image.load(start.add(at), lanes, { count })));
      for (const [i, value] of points.entries()) sink(task.add(offsetOf([i], [countOf(grid)])), at, [value], count);
    });
  });
}

/** Takes `[...grid, points, channels]`. */
function writeOutput(
  k: KernelBuilder,
  [products, bias]: readonly KernelBuffer[],
  sink: Sink,
  line: Line & { hasBias: boolean },
): void {
  const { lanes, grid, length, channels } = line;
  const [scheme] = piecesOf(line.taps);
  const alwaysInside = isFixed(length) ? length % SIZE || SIZE : 1;
  parallel(k, countOf(grid), (task) => {
    const [corner, along] = cornerOf(line, task);
    loopInPieces(k, channels, lanes, (at, count) => {
      const first = task.mul(scheme.filter.length * channels).add(at);
      const points = scheme.filter.map((_, i) => products.load(first.add(i * channels), lanes, { count }));
      // The second point goes into every output with a factor of 1.
      if (line.hasBias) points[1] = points[1].add(bias.load(at, lanes, { count }));
      for (const [i, value] of scheme.output(points).entries()) {
        const emit = (): void => sink(corner.add(offsetOf([i], [grid[2]])), at, [value], count);
        if (i < alwaysInside) emit();
        else k.if(along.lt(indexOf(minus(length, i))), emit);
      }
    });
  });
}

/** The filter as `[points, outputs, ...taps, channels]`, with its pieces in place of the taps along `axis`. */
function transformedFilter(filter: FixedOperand, axis: number): FixedOperand {
  const taps = filter.shape[axis + 1];
  const [scheme, pieces] = piecesOf(taps);
  const [outer, run] = [filter.shape.slice(0, axis + 1), filter.shape.slice(axis + 2)].map(elementCount);
  const shape = [scheme.filter.length, ...filter.shape.with(axis + 1, pieces)];
  const unit = scheme.filter.at(-1)?.at(-1) as number;
  return deriveConstant([filter], `winograd along ${axis}`, { dtype: "float32", shape }, (zeroed, { data }) => {
    const [result, weights] = [zeroed, data] as Float32Array[];
    for (const [point, factors] of scheme.filter.entries()) {
      for (let tap = 0; tap < taps; tap++) {
        const piece = Math.min(Math.floor(tap / SIZE), pieces - 1);
        const factor = factors[tap - piece * SIZE] / unit;
        for (let row = 0; row < outer && factor !== 0; row++) {
          addScaled(
            result,
            ((point * outer + row) * pieces + piece) * run,
            weights,
            (row * taps + tap) * run,
            run,
            factor,
          );
        }
      }
    }
  });
}

function addScaled(
  result: Float32Array,
  to: number,
  source: Float32Array,
  from: number,
  length: number,
  factor: number,
): void {
  for (let i = 0; i < length; i++) result[to + i] += factor * source[from + i];
}

/** The spatial axis along which the method is clearly quicker than the direct form, if there is one and there is room. */
export function axisToTransform(
  { target, circumstances }: Trace,
  { input, filter, slides }: Convolution,
): number | undefined {
  if (filter.dtype !== "float32" || !isConstant(filter) || target.savesMemory) return undefined;
  const axis = slides.findLastIndex(({ taps, stride, dilation }) => taps > 2 && stride === 1 && dilation === 1);
  if (axis < 0) return undefined;
  const { taps, output } = slides[axis];
  const [{ filter: points }, pieces] = piecesOf(taps);
  const [outputs, channels] = [filter.shape[0], filter.shape[slides.length + 1]];
  // Costs are in multiply-adds. Transforming a value takes about as long as eight, and strides leave more to transform.
  const perTap = elementCount(filter.shape) / taps;
  const transforms =
    8 * (Math.max(channels, target.lanes) * elementCount(slides.map(({ stride }) => stride)) + outputs);
  const cost = Math.ceil(usualOf(output) / SIZE) * points.length * (pieces * perTap + transforms);
  if (cost > 0.75 * usualOf(output) * taps * perTap) return undefined;
  const positions = countOf([input.shape[0], ...slides.map((slide) => slide.output)]);
  const staged = times(plus(countOf(input.shape), times(positions, outputs)), points.length);
  const growth = ((points.length * pieces) / taps - 1) * filter.storage.byteLength;
  // Comparing open sizes limits a program to some runs, which will do only if another can be compiled for the rest.
  if (circumstances.isSole && !isFixed(staged)) return undefined;
  const fits = atLeast(positions, SIZE * LEAST_TILES) && atLeast(MOST_STAGED_BYTES, staged);
  return fits && (circumstances.affords?.(filter, growth) ?? true) ? axis : undefined;
}

/** A convolution with about half of the multiplications: transform tiles along one axis, multiply, transform back. */
export function convolveAlong(trace: Trace, axis: number, { input, filter, slides, bias }: Convolution): Operand {
  const { taps, output: length, before, input: given } = slides[axis];
  const [
    {
      filter: { length: points },
    },
    pieces,
  ] = piecesOf(taps);
  const [outputs, channels] = [filter.shape[0], filter.shape[slides.length + 1]];
  const tiles = quotientUp(length, SIZE);
  const lastTile = plus(tiles, pieces - 2);
  const after = minus(plus(times(lastTile, SIZE), points), plus(before, given));
  const edges = slides.map((slide): Edges => [slide.before, slide.after]).with(axis, [before, after]);
  const image = padWith(trace, input, [[0, 0], ...edges, [0, 0]], 0);
  const lineOf = (sizes: Sizes, tileCount: Size, width: number): Line => ({
    taps,
    lanes: trace.target.lanes,
    grid: [countOf(sizes.slice(0, axis + 1)), tileCount, countOf(sizes.slice(axis + 2))],
    length: sizes[axis + 1],
    channels: width,
  });

  const lineIn = lineOf(image.shape.slice(0, -1), plus(lastTile, 1), channels);
  const shape = [points, ...image.shape.with(axis + 1, lineIn.grid[1])];
  const spectra = produce(trace, { dtype: "float32", shape }, [countOf(shape.slice(0, -1)), channels], {
    name: "winogradLineIn",
    inputs: [image],
    ...planned("f32", writeInput, lineIn),
  });

  const [plane, ...strides] = denseStrides(shape);
  const rest = slides.with(axis, { ...slides[axis], taps: pieces, output: tiles });
  const rows = [
    { size: input.shape[0], stride: strides[0] },
    ...rest.map(({ output, stride }, i) => ({ size: output, stride: times(stride, strides[i + 1]) })),
  ];
  const window = rest.map((slide, i) => ({ size: slide.taps, stride: times(slide.dilation, strides[i + 1]) }));
  const matrices = {
    operand: transformedFilter(filter, axis),
    zeroPoint: 0,
    taps: elementCount(window.map(({ size }) => size)),
    channels,
    columns: outputs,
  };
  const products = multiply(trace, {
    left: spectra,
    rows,
    depth: [...window, { size: channels, stride: 1 }],
    right: denseMatrices(matrices, points, true),
    batches: [{ size: points, left: plane, right: 1, row: 0, column: outputs }],
    shape: [...rows.map(({ size }) => size), points * outputs],
  });

  const sides = [input.shape[0], ...slides.map(({ output }) => output)];
  return produce(trace, { dtype: "float32", shape: [...sides, outputs] }, [countOf(sides), outputs], {
    name: "winogradLineOut",
    inputs: bias ? [products, bias] : [products],
    ...planned("f32", writeOutput, { ...lineOf(sides, tiles, outputs), hasBias: bias !== undefined }),
  });
}
