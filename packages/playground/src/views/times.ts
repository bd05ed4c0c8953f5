import type { OperatorTime, TimeReport } from "../engine/reports.ts";
import { byId, element, fill, list, terms } from "./dom.ts";
import { bar, counted, formatShare } from "./parts.ts";

const formatTime = (milliseconds: number): string =>
  `${milliseconds >= 100 ? Math.round(milliseconds) : milliseconds.toFixed(milliseconds >= 10 ? 1 : 2)} ms`;

function chart(operators: readonly OperatorTime[]): HTMLElement {
  const total = operators.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  return list("bars", operators, ({ operator, kernels, milliseconds }) => {
    const share = total && milliseconds / total;
    return bar(
      kernels > 1 ? `${operator} ×${kernels}` : operator,
      `${formatTime(milliseconds)} · ${formatShare(share)}`,
      share,
    );
  });
}

/** Shows how long a model takes and where the time goes, or nothing. */
export function showTimes(times?: TimeReport): void {
  if (!times) return void fill(byId("times"));
  const { load, firstRun, laterRuns, operators } = times;
  const kernels = operators.reduce((sum, operator) => sum + operator.kernels, 0);
  fill(
    byId("times"),
    terms("figures", {
      Load: formatTime(load),
      "First run": formatTime(firstRun),
      "Later runs": formatTime(laterRuns),
    }),
    element("h3", "By operator"),
    element(
      "small",
      `The times of ${counted(kernels, "kernel")} on one thread. Where operators are fused, the costliest gets the time.`,
    ),
    chart(operators),
  );
}
