import type { AnswerOptions } from "kernlet";
import type { DeviceFlags } from "../devices/flags.ts";
import type { InputOptions, Prepared } from "../inputs/reader.ts";
import type { ModelFlags } from "../models/flags.ts";
import type { Destination } from "../outputs/destinations.ts";
import type { RunResult } from "../outputs/run-once.ts";
import type { ReportOptions } from "../terminal/report.ts";

/** The flags of `kernlet run`. */
export interface RunOptions
  extends ReportOptions,
    ModelFlags,
    DeviceFlags,
    InputOptions,
    Pick<AnswerOptions, "top" | "threshold"> {
  readonly out?: string;
  readonly signature?: string;
  readonly labels?: string;
  readonly raw?: boolean;
}

/** What one run read, found and wrote. */
export interface RunReport extends RunResult {
  readonly inputs: readonly (Pick<Prepared, "preprocessing" | "assumption" | "warning"> & {
    readonly name: string;
    readonly file: string;
  })[];
}

/** The runs that a command line asks for. */
export interface Job {
  /** The file that tells each run from the others. */
  readonly subjects: readonly string[];
  /** Every file that is read as an input. */
  readonly files: readonly string[];
  run(index: number, destination: Destination): Promise<RunReport>;
}
