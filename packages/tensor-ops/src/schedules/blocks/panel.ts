import type { Index, KernelBuffer, KernelBuilder, Value } from "@kernlet/kerngen";
import type { Size } from "../../sizes/arithmetic.ts";
import { asValue } from "../../trace/loops.ts";
import { type BlockLayout, columnWords, VECTORS } from "./layout.ts";

/** What every kernel of a block product knows. */
export interface BlockPlan extends BlockLayout {
  readonly rows: Size;
  readonly columns: number;
  /** How many words ahead of each one that is read to start fetching. */
  readonly ahead?: number;
}

/** The weights of some columns, which one task multiplies by. */
export interface Panel {
  readonly column: Value;
  /** A vector of the words, or the floats, that are so far into a span. */
  read(span: Value, word: Index, vector: number, element?: "f32"): Value;
  /** Runs `body` with the number of its columns, which is less in the last panel. */
  withCount(body: (count: number) => void): void;
}

export const EACH_VECTOR = /* @__PURE__ */ Array.from({ length: VECTORS }, (_, vector) => vector);

export function forEachPanel(
  k: KernelBuilder,
  packed: KernelBuffer,
  plan: BlockPlan,
  body: (panel: Panel) => void,
): void {
  const { lanes, spans, columns } = plan;
  const width = VECTORS * lanes;
  k.parallel(Math.ceil(columns / width), (task) =>
    body({
      column: task.mul(width),
      read(span, word, vector, element) {
        const at = task.mul(spans).add(span).mul(columnWords(plan)).add(asValue(word)).mul(width);
        if (plan.ahead) packed.prefetch(at.add(vector * lanes + plan.ahead));
        return packed.as(element ?? "i32").load(at.add(vector * lanes), lanes);
      },
      withCount(inner) {
        if (columns % width === 0) inner(width);
        else
          k.if(
            task.lt(Math.floor(columns / width)),
            () => inner(width),
            () => inner(columns % width),
          );
      },
    }),
  );
}
