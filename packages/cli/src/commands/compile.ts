import { join } from "node:path";
import { quote, typeOf } from "@kernlet/tensor-types";
import { readTflite } from "@kernlet/tflite";
import { type Command, Option } from "commander";
import type { TensorInfo } from "kernlet";
import { compileToJavaScript, type JavaScriptOptions } from "../compile/javascript/index.ts";
import { writeFiles } from "../compile/output.ts";
import { withFixedShapes } from "../compile/shapes.ts";
import { EXIT, stage } from "../failure.ts";
import { readModelFile } from "../models/open.ts";
import { tensorCells } from "../outputs/types.ts";
import { printReport, type ReportOptions, type Terminal } from "../terminal/report.ts";
import { formatBytes, section, table } from "../terminal/text.ts";

const EXAMPLES = `
Examples:
  kernlet compile model.tflite --out compiled
  kernlet compile model.tflite --out compiled --shape tokens=1,128 --relaxed-simd`;

interface CompileOptions extends ReportOptions, JavaScriptOptions {
  readonly out: string;
  readonly shape?: readonly string[];
}

interface CompileReport {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly files: readonly { readonly path: string; readonly bytes: number }[];
}

async function compile(path: string, options: CompileOptions): Promise<CompileReport> {
  const { bytes } = await readModelFile(path);
  const { model, files } = await stage(EXIT.badModel, quote(path), () =>
    compileToJavaScript(withFixedShapes(readTflite(bytes), options.shape ?? []), options),
  );
  await stage(EXIT.cannotWrite, quote(options.out), () => writeFiles(options.out, files));
  const infoOf = (port: TensorInfo): TensorInfo => ({ name: port.name, ...typeOf(port) });
  return {
    inputs: model.main.inputs.map(infoOf),
    outputs: model.main.outputs.map(infoOf),
    files: Object.entries(files).map(([name, content]) => ({
      path: join(options.out, name),
      bytes: Buffer.byteLength(content),
    })),
  };
}

function format({ inputs, outputs, files }: CompileReport): string[] {
  return [
    ...section("Inputs", table(inputs.map(tensorCells))),
    ...section("Outputs", table(outputs.map(tensorCells))),
    ...section(
      "Wrote",
      table(
        files.map(({ path, bytes }) => [formatBytes(bytes), path]),
        1,
      ),
    ),
  ].slice(1);
}

/** Adds `kernlet compile`. */
export function addCompile(program: Command, terminal: Terminal): void {
  program
    .command("compile")
    .description("Compile a model ahead of time, into files that run it with no compiler.")
    .argument("<model>", "a .tflite file")
    .requiredOption("-o, --out <folder>", "where to write the files")
    .option(
      "--shape <name=sizes>",
      "the shape of a dynamic input; repeat it for each",
      (text, texts: string[] = []) => [...texts, text],
    )
    .addOption(new Option("--relaxed-simd", "use fused multiply-adds, which Node 20 and Safari lack"))
    .addHelpText("after", EXAMPLES)
    .action(async (path: string, options: CompileOptions) =>
      printReport(terminal, options, await compile(path, options), format),
    );
}
