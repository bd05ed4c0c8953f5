import { planned, produce } from "../../layout/map.ts";
import { pin } from "../../sizes/arithmetic.ts";
import { countOf } from "../../sizes/shapes.ts";
import type { BlockProduct } from "../../trace/backend.ts";
import type { Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { writeByDots } from "./by-dots.ts";
import { writeByFloats } from "./by-floats.ts";
import { layoutOf } from "./layout.ts";
import { packWeights } from "./pack-weights.ts";
import { quantizeRows } from "./quantize-rows.ts";

/** One row reads weights as fast as memory gives them. */
const WORDS_AHEAD = 4096;

/** Multiplies by weights that stay packed. All ways to do that share one packing. */
function scheduleBlockProduct(trace: Trace, product: BlockProduct): Operand {
  const [{ target }, { input, mayRound }] = [trace, product];
  const [rows, depth, columns] = [input.shape[0], pin(input.shape[1]), product.weights.shape[0]];
  const layout = layoutOf(target, product, depth);
  const isFew = target.savesMemory || rows === 1;
  const packed = packWeights(product, layout);
  // Many rows keep a task busy with one panel, which leaves time to fetch the next.
  const ahead = target.isNative ? (isFew ? WORDS_AHEAD : packed.shape[1] * packed.shape[2]) : undefined;
  const plan = { ...layout, rows, columns, ahead };
  // Two rounded parts are more exact than a float, and for few rows quicker than making floats of the weights.
  const parts = mayRound ? 1 : 2;
  // Each row has four sums, and four totals that a C compiler keeps in registers too.
  const height = isFew ? 1 : target.registers < 32 ? 2 : target.isNative ? 3 : 4;
  // Engines from before relaxed SIMD load all that a round needs at its start, and run out of registers.
  const unrolled = Math.min(16 / layout.bits, target.fusedMultiplyAdd ? 4 : 4 / parts);
  const kernel =
    isFew || mayRound
      ? {
          inputs: [quantizeRows(trace, input, layout, parts), packed],
          ...planned("f32", writeByDots, { ...plan, height, parts, unrolled }),
        }
      : { inputs: [input, packed], ...planned("f32", writeByFloats, { ...plan, target, depth }) };
  const multiplyAdds = countOf([rows, depth, columns]);
  return produce(trace, { dtype: "float32", shape: [rows, columns] }, [rows, columns], {
    name: "blocks",
    multiplyAdds,
    ...kernel,
  });
}

/** Hands a block product to the trace's back end. It is apart from `dispatch.ts`, which every page downloads. */
export function multiplyBlocks(trace: Trace, product: BlockProduct): Operand {
  return trace.circumstances.backend?.multiplyBlocks?.(trace, product) ?? scheduleBlockProduct(trace, product);
}
