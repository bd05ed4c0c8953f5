import type { KernelBuffer, KernelBuilder, Target } from "@kernlet/kerngen";
import { indexOf } from "../../trace/loops.ts";
import type { Sink } from "../../trace/steps.ts";
import { arithmeticFor } from "../matmul/arithmetic.ts";
import { chooseTile } from "../matmul/tiles.ts";
import { type Plan, writeProduct } from "../matmul/walk-tiles.ts";
import { VECTORS, wordsIn } from "./layout.ts";
import { type BlockPlan, EACH_VECTOR, forEachPanel, type Panel } from "./panel.ts";

/** A product in float32. */
export interface FloatsPlan extends BlockPlan {
  readonly target: Target;
  readonly depth: number;
}

/** The plain product of all rows and one decoded panel. */
function productOf({ target, rows, depth, lanes }: FloatsPlan): Omit<Plan, "columns"> {
  const arithmetic = arithmeticFor(target, { dtype: "float32" });
  const tile = chooseTile(target, rows, VECTORS * lanes, arithmetic.temporaries);
  return {
    ...{ arithmetic, batches: [], offset: 0, rowsOutside: false, hasTable: false, hasBias: false },
    tile: { ...tile, panels: 1 },
    rows: [{ size: rows, stride: depth }],
    depth: [{ size: depth, stride: 1 }],
  };
}

/** Writes a panel's real weights as a product reads them: `[part of the columns, depth, column]`. */
function decode(k: KernelBuilder, { read }: Panel, plan: FloatsPlan, width: number, decoded: KernelBuffer): void {
  const { bits, lanes, depth } = plan;
  const [each, middle] = [32 / bits, 2 ** (bits - 1)];
  // What lies past the depth runs over into the next part, which is written later.
  for (const vector of EACH_VECTOR) {
    const corner = Math.floor((vector * lanes) / width) * depth * width + ((vector * lanes) % width);
    k.loop(plan.spans, (span) => {
      const scale = read(span, wordsIn(plan), vector, "f32");
      const zero = plan.hasZeroPoints
        ? read(span, wordsIn(plan) + 1, vector, "f32")
            .add(1)
            .mul(middle)
        : middle;
      k.loop(wordsIn(plan), (word) => {
        const words = read(span, word, vector);
        for (let i = 0; i < each; i++) {
          const stored = (i ? words.shr(bits * i) : words).and(2 ** bits - 1);
          const row = span.mul(plan.span).add(word.mul(each)).add(i);
          decoded.store(row.mul(width).add(corner), stored.to("f32").sub(zero).mul(scale));
        }
      });
    });
  }
}

/** Writes a product that decodes each panel once, into memory that stays in the cache while all rows pass. */
export function writeByFloats(
  k: KernelBuilder,
  [inputs, packed]: readonly KernelBuffer[],
  sink: Sink,
  plan: FloatsPlan,
): void {
  const product = productOf(plan);
  const decoded = k.scratch("f32", plan.spans * plan.span * VECTORS * plan.lanes);
  forEachPanel(k, packed, plan, (panel) => {
    decode(k, panel, plan, product.tile.panelColumns, decoded);
    const shifted: Sink = (row, column, values, count) => sink(row, panel.column.add(column), values, count);
    panel.withCount((columns) =>
      writeProduct(k, [inputs, decoded], shifted, { ...product, columns }, (_, tasks, body) =>
        k.loop(indexOf(tasks), body),
      ),
    );
  });
}
