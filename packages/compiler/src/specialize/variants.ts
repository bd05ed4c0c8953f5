import type { Deferred, Program, SizePlace } from "@kernlet/runtime";
import { dependsOn, describe, type OpenSize, SizeNeeded } from "@kernlet/tensor-ops/steps";
import { copyTensor, KernletError, type Shape, type Tensor, type TensorType, typeOf } from "@kernlet/tensor-types";
import type { Context, Deferral, Region } from "./context.ts";
import { type Naming, nameSizes, type Role } from "./naming.ts";

type Arguments = readonly (TensorType | null)[];

/** A try may pin just one name, so after this many all are pinned. Else many inputs would make the work quadratic. */
const MOST_TRIES = 8;

/** A longer list of integers is taken as data, not as sizes. */
const MOST_LISTED_SIZES = 32;

/** Sizes with a gap for each that is open. */
type Pattern = readonly (number | undefined)[];

function spell(pattern: Pattern): string {
  return pattern.map((size) => size ?? "n").join();
}

/** Knows which sizes of a region's arguments vary: those that were expected to, and those that have been seen to. */
class Variation {
  /** By argument and rank: the first sizes that were met, with a gap for each that varies. */
  private readonly patterns: (number | undefined)[][][] = [];
  private readonly expected: Required<Deferral>["shapes"];

  constructor(expected: Deferral["shapes"] = []) {
    this.expected = expected;
  }

  /** Takes note of some sizes, and gives them without the open ones. 0 and 1 never are: they change what operators do. */
  open(argument: number, sizes: Shape): Pattern {
    this.patterns[argument] ??= [];
    const expected = this.expected[argument];
    const seen = this.patterns[argument][sizes.length] ?? [...(expected?.length === sizes.length ? expected : sizes)];
    this.patterns[argument][sizes.length] = seen;
    return sizes.map((size, axis) => {
      if (seen[axis] !== size) seen[axis] = undefined;
      return seen[axis] === undefined && size > 1 ? undefined : size;
    });
  }

  get variesBeyondBatch(): boolean {
    return this.patterns.flat().some((pattern) => pattern.includes(undefined, 1));
  }
}

/** The elements of a tensor that may be a list of sizes. */
function sizesIn({ dtype, data, quantization }: Tensor): Shape | undefined {
  if ((dtype !== "int32" && dtype !== "int64") || quantization || data.length > MOST_LISTED_SIZES) return undefined;
  const sizes = Array.from<number | bigint, number>(data, Number);
  return sizes.every((size) => Math.abs(size) < 2 ** 31) ? sizes : undefined;
}

/** Compiles for as many open sizes as the operators allow, and pins the others. */
function compileOpenly(
  args: Arguments,
  lists: readonly (Shape | undefined)[],
  firstRoleOf: (place: SizePlace) => Role,
  compile: (naming: Naming) => Program,
): Program {
  const pins = new Set<string>();
  const roleOf = (place: SizePlace): Role => (pins.has(describe(place)) ? "pinned" : firstRoleOf(place));
  for (let tries = 1; ; tries++) {
    const naming = nameSizes(args, roleOf, 2, lists);
    try {
      return compile(naming);
    } catch (error) {
      // A fault is met again with plain numbers, which gives its true message, or shows that it was none.
      const isNeeded = (size: OpenSize): boolean =>
        error instanceof SizeNeeded ? dependsOn(error.size, size) : error instanceof KernletError;
      const needed = naming.named.filter(({ size }) => isNeeded(size));
      if (needed.length === 0) throw error;
      for (const { places } of tries < MOST_TRIES ? needed : naming.named)
        for (const place of places) pins.add(describe(place));
    }
  }
}

/** A region that is compiled when it runs: once for all the sizes that can stay open, and else for each that it meets. */
export function defer(context: Context, region: Region, { reason, byValue = [], ...expected }: Deferral): Deferred {
  const positions = byValue.map((value) => region.parameters.indexOf(value));
  const [shapes, elements] = [new Variation(expected.shapes), new Variation(expected.lists)];
  let variants = 0;
  const keyOfData = (position: number, tensor: Tensor): string => {
    const sizes = sizesIn(tensor);
    return sizes ? `(${spell(elements.open(position, sizes))})` : describe(tensor.data);
  };
  return {
    reason,
    byValue: positions,
    keyOf: (args) =>
      args.map((arg, i) => arg && `${arg.dtype} ${spell(shapes.open(i, arg.shape))}`).join(";") +
      positions.map((position) => keyOfData(position, args[position] as Tensor)),
    compile(args) {
      const given = new Map(positions.map((position, i) => [byValue[i], copyTensor(args[position] as Tensor)]));
      const lists = args.map((arg, i) => (positions.includes(i) ? sizesIn(arg as Tensor) : undefined));
      const openAxes = args.map((arg, i) => arg && shapes.open(i, arg.shape));
      const openElements = lists.map((list, i) => list && elements.open(i, list));
      // The shape of an argument that is passed by value is part of its value.
      const roleOf = (place: SizePlace): Role => {
        const { argument } = place;
        if (
          ("axis" in place ? openAxes[argument]?.[place.axis] : openElements[argument]?.[place.element]) !== undefined
        )
          return "same";
        return "axis" in place && positions.includes(argument) ? "pinned" : "open";
      };
      const isWild = region.varies === "anything" || byValue.length > 0 || shapes.variesBeyondBatch;
      const variant: Region = { ...region, varies: isWild ? "anything" : "batch", variants: variants++ };
      const types = args.map((arg) => arg && typeOf(arg));
      return compileOpenly(types, lists, roleOf, (naming) => context.specialize(variant, naming, given).program);
    },
  };
}
