import type { Case } from "@kernlet/conformance";
import { lstmCase } from "../generated/lstm.ts";
import type { Host, HostOptions } from "../hosts/host.ts";
import type { Row, Table } from "../report.ts";
import { speedTable } from "../speed/speed-table.ts";
import { workloadOfRuns } from "../workloads.ts";

/** The recorded cases. Each takes `[batch, steps, features]`. */
export const LOOP_CASES: readonly string[] = ["keras-lstm-sequence", "keras-lstm-flex", "keras-gru-flex"];
const STEP_COUNTS = [10, 100, 300, 1000];

async function* withSteps(cases: readonly Case[], rows: AsyncIterable<Row<string>>): AsyncGenerator<Row<string>> {
  let index = 0;
  for await (const row of rows) {
    const [, steps] = cases[index++].runs[0].inputs[0].tensor.shape;
    const { kernletMs } = row.figures;
    yield kernletMs === undefined
      ? row
      : { ...row, figures: { ...row.figures, steps, stepUs: (1000 * kernletMs) / steps } };
  }
}

/** Recurrent models beside LiteRT.js. Where time follows the steps, that of one step is the same at every count. */
export function loopsTable(recorded: readonly Case[], host: Host, options: HostOptions): Table<string> {
  const cases = [...recorded, ...STEP_COUNTS.map(lstmCase)];
  const speed = speedTable(
    cases.map((loop) => workloadOfRuns(loop)),
    host,
    options,
  );
  const columns = [
    { figure: "steps", title: "steps", isCount: true },
    { figure: "stepUs", title: "µs a step" },
    ...speed.columns,
  ];
  return { ...speed, columns, rows: withSteps(cases, speed.rows) };
}
