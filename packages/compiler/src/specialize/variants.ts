import type { Content, Deferred, Program } from "@kernlet/runtime";
import { dependsOn, describe, type OpenSize, SizeNeeded } from "@kernlet/tensor-ops/steps";
import { copyTensor, KernletError, type Shape, type Tensor, type TensorType, typeOf } from "@kernlet/tensor-types";
import type { Context, Deferral, Region } from "./context.ts";
import { type Dimension, type Naming, nameSizes, type Role } from "./naming.ts";

type Arguments = readonly (TensorType | null)[];

/** A try may pin just one name, so after this many all are pinned. Else many inputs would make the work quadratic. */
const MOST_TRIES = 8;

/** Knows which dimensions of a region's arguments vary: those that were expected to, and those that have been seen to. */
class Variation {
  /** By argument and rank: the first shape that was met, with -1 for each size that varies. */
  private readonly shapes: number[][][] = [];
  private readonly expected: Required<Deferral>["shapes"];

  constructor(expected: Deferral["shapes"] = []) {
    this.expected = expected;
  }

  /** Takes note of a shape, and gives it with -1 for each open size. 0 and 1 never are: they change what operators do. */
  open(argument: number, shape: Shape): Shape {
    this.shapes[argument] ??= [];
    const expected = this.expected[argument];
    const seen = this.shapes[argument][shape.length] ?? [...(expected?.length === shape.length ? expected : shape)];
    this.shapes[argument][shape.length] = seen;
    return shape.map((size, axis) => {
      if (seen[axis] !== size) seen[axis] = -1;
      return seen[axis] === -1 && size > 1 ? -1 : size;
    });
  }

  get variesBeyondBatch(): boolean {
    return this.shapes.flat().some((shape) => shape.includes(-1, 1));
  }
}

/** Compiles for as many open sizes as the operators allow, and pins the others. */
function compileOpenly(
  args: Arguments,
  open: readonly (Shape | undefined)[],
  compile: (naming: Naming) => Program,
): Program {
  const roles = open.map((shape = []) => shape.map((size): Role => (size === -1 ? "open" : "same")));
  for (let tries = 1; ; tries++) {
    const naming = nameSizes(args, ({ argument, axis }: Dimension) => roles[argument][axis]);
    try {
      return compile(naming);
    } catch (error) {
      // A fault is met again with plain numbers, which gives its true message, or shows that it was none.
      const isNeeded = (size: OpenSize): boolean =>
        error instanceof SizeNeeded ? dependsOn(error.size, size) : error instanceof KernletError;
      const needed = naming.named.filter(({ size }) => isNeeded(size));
      if (needed.length === 0) throw error;
      const pins = (tries < MOST_TRIES ? needed : naming.named).flatMap(({ places }) => places);
      for (const { argument, axis } of pins) roles[argument][axis] = "pinned";
    }
  }
}

/** A region that is compiled when it runs: once for all the sizes that can stay open, and else for each that it meets. */
export function defer(context: Context, region: Region, { reason, shapes, byValue = [] }: Deferral): Deferred {
  const positions = byValue.map((value) => region.parameters.indexOf(value));
  const variation = new Variation(shapes);
  let variants = 0;
  const dataOf = (args: readonly Content[]): Tensor[] => positions.map((position) => args[position] as Tensor);
  return {
    reason,
    byValue: positions,
    keyOf: (args) =>
      args.map((arg, i) => arg && `${arg.dtype} ${variation.open(i, arg.shape)}`).join(";") +
      dataOf(args).map(({ data }) => describe(data)),
    compile(args) {
      const given = new Map(dataOf(args).map((tensor, i) => [byValue[i], copyTensor(tensor)]));
      const open = args.map((arg, i) => (arg ? variation.open(i, arg.shape) : undefined));
      const isWild = region.varies === "anything" || byValue.length > 0 || variation.variesBeyondBatch;
      const variant: Region = { ...region, varies: isWild ? "anything" : "batch", variants: variants++ };
      const types = args.map((arg) => arg && typeOf(arg));
      return compileOpenly(types, open, (naming) => context.specialize(variant, naming, given).program);
    },
  };
}
