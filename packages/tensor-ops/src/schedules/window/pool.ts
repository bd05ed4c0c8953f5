import type { Value } from "@kernlet/kerngen";
import type { Pooling } from "../../trace/backend.ts";
import type { Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { produceWindows, windowOver, writeWindow } from "./slide.ts";

export function schedulePooling(trace: Trace, { input, slides, start, combine, finish }: Pooling): Operand {
  const { lanes } = trace.target;
  const window = windowOver(input, slides);
  return produceWindows(trace, window, input, {
    name: "pool",
    inputs: [input],
    build: (k, [image], sink) =>
      writeWindow(k, sink, window, {
        width: lanes,
        group: 1,
        outputs: 4,
        start: () => [start.splat(lanes)],
        load: (index, count) => image.load(index, lanes, { count }),
        gather: (taps) => taps as Value[],
        combine,
        finish,
      }),
  });
}
