import type { OperatorTime, TimeReport } from "../engine/reports.ts";
import { byId, element, fill, list, terms } from "./dom.ts";
import { bar, formatShare, formatTime } from "./parts.ts";

function chart(operators: readonly OperatorTime[]): HTMLElement {
  const total = operators.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  return list("bars", operators, ({ operator, milliseconds }) => {
    const share = total && milliseconds / total;
    return bar(operator, `${formatTime(milliseconds)} · ${formatShare(share)}`, share);
  });
}

/** Shows how long a model takes and where the time goes, or nothing. */
export function showTimes(times?: TimeReport): void {
  if (!times) return void fill(byId("times"));
  const { load, firstAnswer, laterRuns, operators } = times;
  fill(
    byId("times"),
    terms("figures", {
      Load: formatTime(load),
      "First answer": formatTime(firstAnswer),
      "Later runs": formatTime(laterRuns),
    }),
    element("h3", "By operator"),
    element("small", "Each row sums all uses of an operator. Where operators are fused, the costliest gets the time."),
    chart(operators),
  );
}
