import { join } from "node:path";
import {
  type COptions,
  type Compiled,
  type CompiledC,
  compileToC,
  compileToJavaScript,
  type JavaScriptOptions,
  writeFiles,
} from "@kernlet/aot";
import { KernletError, quote, typeOf } from "@kernlet/tensor-types";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ModelGraph, TensorInfo } from "kernlet";
import { EXIT, Failure, stage, wrongUsage } from "../failure.ts";
import { findModelFile } from "../models/file.ts";
import { addModelFlags, type ModelFlags } from "../models/flags.ts";
import { withGivenShapes } from "../models/shapes.ts";
import { tensorCells } from "../outputs/types.ts";
import { flagOf } from "../terminal/flags.ts";
import { printReport, type ReportOptions, type Terminal } from "../terminal/report.ts";
import { formatBytes, formatCount, section, table } from "../terminal/text.ts";

const EXAMPLES = `
Examples:
  kernlet compile model.tflite --out compiled
  kernlet compile model.tflite --out compiled --shape tokens=1,128 --relaxed-simd
  kernlet compile model.tflite --out native --target c
  kernlet compile model.tflite --out firmware --target c --scalar --name wake_word`;

const C_FLAGS = ["name", "vectorBits", "scalar", "registers", "byteDot"] as const;

interface CompileOptions
  extends ReportOptions,
    ModelFlags,
    Pick<JavaScriptOptions, "relaxedSimd">,
    Omit<COptions, "shapes"> {
  readonly out: string;
  readonly target: "js" | "c";
  readonly scalar?: boolean;
}

interface CompileReport extends Partial<Pick<CompiledC, "target" | "needs">> {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly files: readonly { readonly path: string; readonly bytes: number }[];
}

function checkFlags(options: CompileOptions): void {
  const stray = options.target === "c" ? options.relaxedSimd && "relaxedSimd" : C_FLAGS.find((flag) => flag in options);
  if (stray) throw wrongUsage(`${flagOf(stray)} is not for --target ${options.target}`);
}

async function compileGraph(model: ModelGraph, options: CompileOptions): Promise<Compiled & Partial<CompiledC>> {
  const graph = withGivenShapes(model.graph, options.shape ?? []);
  if (options.target === "c") return compileToC(graph, options.scalar ? { ...options, vectorBits: 0 } : options);
  return compileToJavaScript(graph, { ...options, metadata: model.metadata });
}

async function compile(path: string, options: CompileOptions): Promise<CompileReport> {
  checkFlags(options);
  const model = await (await findModelFile(path, options)).read();
  const { inputs, outputs, files, target, needs } = await stage(EXIT.badModel, quote(path), () =>
    compileGraph(model, options),
  );
  const sizes = await writeFiles(options.out, files).catch((error: unknown) => {
    // Weights are decoded as they are written, so a fault in the model can show only now.
    const isFolder = error instanceof KernletError && error.code === "WriteFailed";
    throw Failure.from(error, isFolder ? EXIT.cannotWrite : EXIT.badModel, quote(isFolder ? options.out : path));
  });
  const infoOf = (port: TensorInfo): TensorInfo => ({ name: port.name, ...typeOf(port) });
  return {
    inputs: inputs.map(infoOf),
    outputs: outputs.map(infoOf),
    files: Object.entries(sizes).map(([name, size]) => ({ path: join(options.out, name), bytes: size })),
    target,
    needs,
  };
}

function needsLines({ target, needs }: CompileReport): string[] {
  if (!target || !needs) return [];
  const { lanes, registers, byteDot } = target;
  const { estimatedCodeBytes } = needs;
  const code =
    estimatedCodeBytes === undefined
      ? "the code, whose size is estimated only with --scalar"
      : `about ${formatBytes(estimatedCodeBytes)} of code`;
  const vectors = lanes === 1 ? "no vectors" : `${32 * lanes}-bit vectors`;
  return table([
    ["Flash", `${formatCount(needs.weightBytes)} bytes of weights, and ${code}`],
    ["RAM", `${formatCount(needs.arenaBytes)} bytes of arena, inputs and outputs included`],
    ["Machine", `${vectors}, ${registers} registers${byteDot ? `, ${byteDot} dot products` : ""}`],
  ]);
}

function format(report: CompileReport): string[] {
  const written = report.files.map(({ path, bytes }) => [formatBytes(bytes), path]);
  return [
    ...section("Inputs", table(report.inputs.map(tensorCells))),
    ...section("Outputs", table(report.outputs.map(tensorCells))),
    ...section("Needs", needsLines(report)),
    ...section("Wrote", table(written, 1)),
  ].slice(1);
}

/** Takes an option's text if it matches. */
function matching<T>(pattern: RegExp, expected: string, parse: (text: string) => T): (text: string) => T {
  return (text) => {
    if (pattern.test(text)) return parse(text);
    throw new InvalidArgumentError(`Expected ${expected}.`);
  };
}

/** Adds `kernlet compile`. */
export function addCompile(program: Command, terminal: Terminal): void {
  const command = program
    .command("compile")
    .description("Compile a model ahead of time, to JavaScript and WebAssembly or to C.")
    .argument("<model>", "an ONNX, .tflite or .task file")
    .requiredOption("-o, --out <folder>", "where to write the files")
    .addOption(new Option("--target <language>", "what to write").choices(["js", "c"]).default("js"));
  addModelFlags(command, "the shape of a dynamic input")
    .option("--relaxed-simd", "js: use fused multiply-adds, which need relaxed SIMD")
    .option(
      "--name <prefix>",
      "c: what every symbol starts with (default: model)",
      matching(/^[a-z]\w{0,63}$/i, "a letter, then letters, digits or underscores", String),
    )
    .option(
      "--vector-bits <bits>",
      "c: 128, 256 or 512 (default: as on this machine)",
      matching(/^(128|256|512)$/, "128, 256 or 512", Number),
    )
    .addOption(new Option("--scalar", "c: no vectors, as on a microcontroller").conflicts(["vectorBits", "byteDot"]))
    .option(
      "--registers <count>",
      "c: how many vector registers there are",
      matching(/^([89]|[1-5]\d|6[0-4])$/, "8 to 64", Number),
    )
    .addOption(
      new Option("--byte-dot <type>", "c: u8 for x86 with VNNI, i8 for Arm with SDOT").choices(["u8", "i8", "none"]),
    )
    .addHelpText("after", EXAMPLES)
    .action(async (path: string, options: CompileOptions) =>
      printReport(terminal, options, await compile(path, options), format),
    );
}
