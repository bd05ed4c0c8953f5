import { SUITES } from "./corpus.ts";
import { cpuName } from "./machine.ts";
import { geometricMean } from "./statistics.ts";

/** One model's measurements. */
export interface Row<Figure extends string> {
  readonly model: string;
  readonly figures: Partial<Record<Figure, number>>;
  /** The peer, in the build that did best. */
  readonly peer?: string;
  readonly notes: readonly string[];
  /** Why Kernlet failed. Such a row has no figures: the speed of a wrong answer means nothing. */
  readonly failure?: string;
}

/** What measuring a model gives. */
export type Measured<Figure extends string> = Omit<Row<Figure>, "model">;

/** How one figure is shown. Ratios are summarised, and above 1 is in Kernlet's favour. */
export interface Column<Figure extends string> {
  readonly figure: Figure;
  /** The peer's figure, which follows Kernlet's after a slash. */
  readonly beside?: Figure;
  readonly title: string;
  readonly isRatio?: boolean;
  readonly isCount?: boolean;
}

/** A benchmark whose rows are measured as they are asked for. */
export interface Table<Figure extends string> {
  readonly host: string;
  readonly threads: number;
  readonly columns: readonly Column<Figure>[];
  readonly rows: AsyncIterable<Row<Figure>>;
}

/** One ratio over a suite. `models` counts those that have it, out of the suite's `size`. */
export interface Summary {
  readonly suite: string;
  readonly figure: string;
  readonly geometricMean: number;
  readonly minimum: number;
  readonly worstModel: string;
  readonly models: number;
  readonly size: number;
}

const NAME_WIDTH = 34;

/** Summarises a ratio over each suite that was measured, and over all rows if no one suite has them all. */
export function summarize<Figure extends string>(rows: readonly Row<Figure>[], figure: Figure): Summary[] {
  const groups = Object.entries(SUITES);
  if (!groups.some(([, names]) => rows.every(({ model }) => names.includes(model)))) {
    groups.push(["all", rows.map(({ model }) => model)]);
  }
  return groups.flatMap(([suite, names]) => {
    const measured = rows.flatMap(({ model, figures }) => {
      const ratio = figures[figure];
      return names.includes(model) && ratio !== undefined ? [{ model, ratio }] : [];
    });
    const worst = measured.toSorted((a, b) => a.ratio - b.ratio).at(0);
    if (!worst) return [];
    return {
      suite,
      figure,
      geometricMean: geometricMean(measured.map(({ ratio }) => ratio)),
      minimum: worst.ratio,
      worstModel: worst.model,
      models: measured.length,
      size: names.length,
    };
  });
}

function formatRatio(ratio: number): string {
  return `${ratio.toFixed(2)}x`;
}

function formatLine(name: string, cells: readonly string[], columns: readonly Column<string>[], end: string): string {
  const padded = cells.map((cell, index) => cell.padStart(Math.max(columns[index].title.length, 7)));
  return [name.padEnd(NAME_WIDTH), ...padded, end].join("  ").trimEnd();
}

function formatFigure(value: number | undefined, { isRatio, isCount }: Column<string>): string {
  if (value === undefined) return "-";
  if (isCount) return String(value);
  return isRatio ? formatRatio(value) : value.toFixed(value < 1 ? 3 : value < 100 ? 2 : 0);
}

function formatRow<Figure extends string>(row: Row<Figure>, columns: readonly Column<Figure>[]): string {
  if (row.failure) return formatLine(row.model, [], columns, `FAILED: ${row.failure}`);
  const cells = columns.map((column) => {
    const figures = column.beside ? [column.figure, column.beside] : [column.figure];
    return figures.map((figure) => formatFigure(row.figures[figure], column)).join(" / ");
  });
  return [formatLine(row.model, cells, columns, row.peer ?? ""), ...row.notes].join("\n  note: ");
}

/** Measures a table, and prints it row by row or at the end as JSON. */
export async function report<Figure extends string>(table: Table<Figure>, asJson: boolean): Promise<Row<Figure>[]> {
  const { host, threads, columns } = table;
  const cpu = cpuName();
  const print = asJson ? (): void => {} : console.log;
  print(`${host}, ${threads} ${threads === 1 ? "thread" : "threads"}, ${cpu}\n`);
  if (columns.some(({ beside }) => beside)) print("A pair of figures is Kernlet / peer.\n");
  const titles = columns.map(({ title }) => title);
  print(formatLine("model", titles, columns, "peer"));
  const rows: Row<Figure>[] = [];
  for await (const row of table.rows) {
    rows.push(row);
    print(formatRow(row, columns));
  }
  print("");
  const summaries: Summary[] = [];
  for (const { figure, title } of columns.filter(({ isRatio }) => isRatio)) {
    for (const summary of summarize(rows, figure)) {
      summaries.push(summary);
      const { suite, models, size, geometricMean, minimum, worstModel } = summary;
      const figures = `geometric mean ${formatRatio(geometricMean)}, minimum ${formatRatio(minimum)} (${worstModel})`;
      print(`${title}, ${suite} (${models} of ${size} models): ${figures}`);
    }
  }
  if (asJson) console.log(JSON.stringify({ host, threads, cpu, rows, summaries }, undefined, 2));
  return rows;
}

/** Measures each model in turn. An error fails that model's row, and the rest go on. */
export async function* measureEach<Model extends { readonly name: string }, Figure extends string>(
  models: readonly Model[],
  measure: (model: Model) => Promise<Measured<Figure>>,
): AsyncGenerator<Row<Figure>> {
  for (const model of models) {
    try {
      yield { model: model.name, ...(await measure(model)) };
    } catch (error) {
      const [failure] = String(error).split("\n");
      yield { model: model.name, figures: {}, notes: [], failure };
    }
  }
}
