import { constant, type Value } from "@kernlet/kerngen";
import { normalizeAxis, type Tensor, tensor } from "@kernlet/tensor-types";
import { blend, linearTables, tablesOf } from "../kernels/blend.ts";
import { gatherRows } from "../kernels/gather.ts";
import { withChannelsLast } from "../layout/channels.ts";
import { copyStrided } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { blendAt, clampedTo, type FilterOptions, PLACEMENTS, ROUNDINGS, type Stretch } from "../layout/resampling.ts";
import {
  invalidArgument,
  invalidShape,
  isQuantized,
  requireChoice,
  requireSizes,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { finish, mapReal, resultType, toReal } from "../quantization/real.ts";
import { atLeast, exactQuotient, exampleOf, isFixed, pin, quotient, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, denseStrides, type Sizes, showShape } from "../sizes/shapes.ts";
import { constantOf, newOperand, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** Beyond this, float32 places lose their fractions. */
const LARGEST_SIZE = 2 ** 22;
/** How far short of a whole number a blend of equal bytes may fall. */
const NOISE = 1e-4;

/** The options of {@link resize}. */
export interface AnyResizeOptions extends FilterOptions, OutputOptions {
  /** The axes that the sizes, the scales and the region are for. All by default. */
  readonly axes?: readonly number[];
  /**
   * What coincides in the input and the result: their outer edges for `"halfPixel"`, the default; their first positions
   * for `"origin"`; those and their last for `"corners"`; and for `"crop"`, the result's with the ends of the region.
   * Of the variants of `"halfPixel"`, `"halfPixelOrFirst"` takes a lone position from the start, `"halfPixelCentred"`
   * shares the rounding of the size between both ends, and `"halfPixelUnshifted"` lies half an input position further.
   */
  readonly placement?: keyof typeof PLACEMENTS;
  /** How `"nearest"` rounds a place. `"halfDown"` by default. */
  readonly rounding?: keyof typeof ROUNDINGS;
  /** Keeps the proportions, with a result that fits within the sizes or that covers them. */
  readonly fit?: "within" | "cover";
  /** What `"crop"` gives beyond the input. 0 by default. */
  readonly filler?: number;
  /** Interpolated integers that stand for themselves are rounded toward zero, not to the nearest. */
  readonly truncates?: boolean;
}

/** What is asked of one axis. Without a scale, that is the ratio of the sizes. */
interface Request {
  readonly from: Size;
  readonly to: Size;
  readonly scale?: number;
  readonly start?: number;
  readonly end?: number;
}

function numbersOf(name: string, given: Tensor | undefined, count: number): number[] | undefined {
  if (!given?.data.length) return undefined;
  requireType(name, given, "float32", "float64");
  const numbers = given.data.length === count ? [...(given.data as Float32Array)] : [NaN];
  if (!numbers.every(Number.isFinite)) throw invalidArgument(`${name} must be ${count} finite numbers`);
  return numbers;
}

function bySizes(shape: Sizes, sizes: Sizes, { fit }: AnyResizeOptions): Request[] {
  requireSizes("the sizes", sizes, shape.length, 0);
  if (!fit) return shape.map((from, i) => ({ from, to: sizes[i] }));
  const scale = Math.fround(
    (fit === "within" ? Math.min : Math.max)(...shape.map((from, i) => pin(sizes[i]) / pin(from))),
  );
  return shape.map((from) => ({ from, to: Math.round(Math.fround(pin(from) * scale)), scale }));
}

function scaled(size: Size, scale: number): Size {
  if (Number.isInteger(scale)) return times(size, scale);
  // A reciprocal that was rounded down would make some whole quotients fall short.
  const divisor = Math.round(1 / scale);
  const divides = scale === Math.fround(1 / divisor) && scale * divisor >= 1 && divisor <= LARGEST_SIZE;
  return divides && atLeast(LARGEST_SIZE, size) ? quotient(size, divisor) : Math.floor(Math.fround(pin(size) * scale));
}

function byScales(shape: Sizes, scales: readonly number[]): Request[] {
  if (scales.some((scale) => scale <= 0)) throw invalidArgument(`the scales must be above 0, got [${scales}]`);
  return scales.map((scale, i) => ({ from: shape[i], to: scaled(shape[i], scale), scale }));
}

/** The request for each axis of a shape, where there is one that changes anything. */
function requestsOf(
  shape: Sizes,
  [sizes, scaling, region]: readonly [Sizes | undefined, Tensor | undefined, Tensor | undefined],
  options: AnyResizeOptions,
): (Request | undefined)[] {
  const axes = options.axes?.map((axis) => normalizeAxis(axis, shape.length)) ?? [...shape.keys()];
  if (new Set(axes).size < axes.length) throw invalidArgument(`the axes [${axes}] must differ`);
  const scales = numbersOf("the scales", scaling, axes.length);
  if (!scales === !sizes?.length) throw invalidArgument("either the sizes or the scales must be given");
  const ends = options.placement === "crop" ? numbersOf("the region", region, 2 * axes.length) : undefined;
  const own = axes.map((axis) => shape[axis]);
  const requests = scales ? byScales(own, scales) : bySizes(own, sizes ?? [], options);
  const result: (Request | undefined)[] = shape.map(() => undefined);
  requests.forEach((request, i) => {
    const [start, end] = [ends?.[i] ?? 0, ends?.[axes.length + i] ?? 1];
    const stays = request.from === request.to && (request.scale ?? 1) === 1 && start === 0 && end === 1;
    if (!stays) result[axes[i]] = { ...request, start, end };
  });
  return result;
}

function stretchOf({ from, to, scale, start = 0, end = 1 }: Request): Stretch {
  if (Math.max(pin(from), pin(to)) > LARGEST_SIZE)
    throw invalidArgument(`a resized axis may be at most ${LARGEST_SIZE} long`);
  return { from: pin(from), to: pin(to), scale: scale ?? Math.fround(pin(to) / pin(from)), start, end };
}

function placesOf(stretch: Stretch, { placement = "halfPixel" }: AnyResizeOptions): Float32Array {
  return new Float32Array(stretch.to).map((_, at) => PLACEMENTS[placement](at, stretch));
}

/** How often each position is repeated, if that is all that happens to an axis whatever its size. */
function repeatsOf({ from, to, scale }: Request, options: AnyResizeOptions): number | undefined {
  const { mode = "nearest", placement = "halfPixel", rounding = "halfDown" } = options;
  const factor = exactQuotient(to, from);
  if (mode !== "nearest" || placement === "corners" || placement === "crop") return undefined;
  if (factor === undefined || !isFixed(factor) || factor !== (scale ?? factor)) return undefined;
  const single = { from: 1, to: factor, scale: factor, start: 0, end: 1 };
  const picksFirst = (at: number): boolean => ROUNDINGS[rounding](PLACEMENTS[placement](at, single), factor) === 0;
  return picksFirst(0) && picksFirst(factor - 1) ? factor : undefined;
}

/** Whether an axis has an open size, and is interpolated in the one way that lets it stay open. */
function staysOpen({ from, to }: Request, { mode, placement = "halfPixel", antialias }: AnyResizeOptions): boolean {
  if ((isFixed(from) && isFixed(to)) || mode !== "linear" || antialias) return false;
  const isCentred = placement === "halfPixel" || (placement === "halfPixelOrFirst" && atLeast(to, 2));
  return isCentred && atLeast(LARGEST_SIZE, from) && atLeast(LARGEST_SIZE, to);
}

function resizeAxis(trace: Trace, input: Operand, axis: number, request: Request, options: AnyResizeOptions): Operand {
  const { mode = "nearest", rounding = "halfDown" } = options;
  if (staysOpen(request, options))
    return blend(trace, input, axis, linearTables(trace, request.from, request.to, request.scale));
  const stretch = stretchOf(request);
  const places = placesOf(stretch, options);
  if (mode !== "nearest") return blend(trace, input, axis, tablesOf(blendAt(places, stretch, options)));
  const { from, to, scale } = stretch;
  const picks = Int32Array.from(places, (place) => clampedTo(from, ROUNDINGS[rounding](place, scale)));
  const [outer, inner] = [input.shape.slice(0, axis), input.shape.slice(axis + 1)].map(countOf);
  const indices = constantOf(tensor("int32", [to], picks));
  return gatherRows(trace, input, indices, { batches: 1, outer, rows: from, inner }, input.shape.with(axis, to));
}

/** Puts the filler wherever a cropped axis reaches beyond the input. */
function fillOutside(trace: Trace, image: Operand, axis: number, request: Request, options: AnyResizeOptions): Operand {
  const stretch = stretchOf(request);
  const outside = Uint8Array.from(placesOf(stretch, options), (place) =>
    Number(place !== clampedTo(stretch.from, place)),
  );
  if (!outside.includes(1)) return image;
  const mask = constantOf(tensor("bool", [stretch.to, ...image.shape.slice(axis + 1).map(() => 1)], outside));
  const filler = constant("f32", options.filler ?? 0);
  return mapReal(trace, [mask, image], image, (isOutside, x) => isOutside.select(filler.to(x.element), x));
}

function resizeAxes(
  trace: Trace,
  input: Operand,
  requests: readonly (Request | undefined)[],
  options: AnyResizeOptions,
): Operand {
  const shape = input.shape.map((size, axis) => requests[axis]?.to ?? size);
  const resized = newOperand({ ...input, shape });
  if (shape.includes(0)) return resized;
  if (input.shape.includes(0)) throw invalidShape(`${showShape(input.shape)} has nothing to resize`);
  const repeats = requests.map((request) => (request ? repeatsOf(request, options) : 1));
  if (repeats.every((count) => count !== undefined)) {
    const sizes = input.shape.flatMap((size, axis) => [size, repeats[axis]]);
    const strides = denseStrides(input.shape).flatMap((stride) => [stride, 0]);
    return reshaped(copyStrided(trace, input, sizes, strides), shape);
  }
  // Outer axes suit vectors best, so they go where the tensor is largest: first if they shrink, and else last.
  const changes = requests.flatMap((request, axis) => (request ? [{ axis, request }] : []));
  const shrinking = changes.filter(({ request }) => exampleOf(request.to) < exampleOf(request.from));
  const order = [...shrinking, ...changes.filter((change) => !shrinking.includes(change)).reverse()];
  const image = order.reduce((image, { axis, request }) => resizeAxis(trace, image, axis, request, options), input);
  if (options.placement !== "crop") return image;
  return order.reduce((image, { axis, request }) => fillOutside(trace, image, axis, request, options), image);
}

/** Interpolates in float32. Integers are rounded, and kept within their range. */
function inFloats(
  trace: Trace,
  input: Operand,
  { truncates }: AnyResizeOptions,
  work: (floats: Operand) => Operand,
): Operand {
  requireType("the input", input, ...REALS, "int8", "uint8", "int32");
  if (input.dtype === "float32" || isQuantized(input)) return work(toReal(trace, input));
  const floats = work(map(trace, [input], { dtype: "float32" }, (x) => x.to("f32")));
  const whole = (x: Value): Value => (truncates ? x.add(x.lt(0).select(constant("f32", -NOISE), NOISE)) : x.round());
  return map(trace, [floats], input, (x) => whole(x).to("i32"), { overflow: "clamp" });
}

/**
 * Resizes any axes of a tensor, to some `sizes` or by some `scales`. The `region` to crop lists the starts of the axes
 * and then their ends, from 0 to 1. An empty tensor stands for an input that is left out.
 */
export const resize = defineOpenOperator(
  "resize",
  ["input", "sizes:sizes?", "scales:value?", "region:value?"],
  (trace, [input, ...targets], options: AnyResizeOptions) => {
    const { mode = "nearest", placement = "halfPixel", rounding = "halfDown", fit = "within" } = options;
    requireChoice("mode", mode, ["nearest", "linear", "cubic"]);
    requireChoice("placement", placement, Object.keys(PLACEMENTS));
    requireChoice("rounding", rounding, Object.keys(ROUNDINGS));
    requireChoice("fit", fit, ["within", "cover"]);
    const requests = requestsOf(input.shape, targets, options);
    const type = resultType(input, options);
    if (!requests.some(Boolean)) return finish(trace, input, type);
    // Where the first two axes stay, this is an image with its channels first, which lies with them last.
    const channelsFirst = !requests[0] && !requests[1];
    const moved = channelsFirst ? [undefined, ...requests.slice(2), undefined] : requests;
    const work = (image: Operand): Operand => resizeAxes(trace, image, moved, options);
    return withChannelsLast(trace, input, { channelsFirst }, (image) =>
      finish(trace, mode === "nearest" ? work(image) : inFloats(trace, image, options, work), type),
    );
  },
  {
    options: [
      "mode",
      "axes",
      "placement",
      "rounding",
      "fit",
      "filler",
      "cubicSlope",
      "antialias",
      "excludeOutside",
      "truncates",
    ],
  },
);
