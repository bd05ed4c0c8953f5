import type { Command } from "commander";
import { deviceRows, warnOfFloat32 } from "../devices/describe.ts";
import { addDeviceFlags, type DeviceFlags } from "../devices/flags.ts";
import { describeBundle, formatBundle } from "../models/bundle.ts";
import type { Ports } from "../models/declared.ts";
import { type Description, describeModel, type Placement } from "../models/describe.ts";
import { findFile } from "../models/file.ts";
import { addModelFlags, type ModelFlags } from "../models/flags.ts";
import { formatMetadata } from "../models/metadata.ts";
import { tensorCells } from "../outputs/types.ts";
import { printReport, type ReportOptions, type Terminal } from "../terminal/report.ts";
import { formatBytes, formatCount, formatName, section, table } from "../terminal/text.ts";

const EXAMPLES = `
Examples:
  kernlet inspect model.tflite
  kernlet inspect model.tflite --json
  kernlet inspect hands.task --model hand_detector
  kernlet inspect model.onnx --device webgpu`;

function formatPorts({ inputs, outputs }: Ports): string[] {
  return table([
    ...inputs.map((input) => ["input", ...tensorCells(input)]),
    ...outputs.map((output) => ["output", ...tensorCells(output)]),
  ]);
}

function summarizePlacement(placement: Placement): string {
  if ("problem" in placement) return `unknown, since a run on generated inputs failed: ${placement.problem.message}`;
  const { steps, onCpu } = placement;
  return `${onCpu.length === 0 ? "none" : formatCount(onCpu.length)} of ${formatCount(steps)}`;
}

function formatCpuSteps(placement?: Placement): string[] {
  if (!placement || "problem" in placement || placement.onCpu.length === 0) return [];
  const rows = placement.onCpu.map(({ step, calls, label, kernel }) => [
    formatCount(step),
    formatCount(calls),
    label.split(" + ").map(formatName).join(", "),
    formatName(kernel),
  ]);
  return table([["step", "calls", "operators", "kernel"], ...rows], 2);
}

function formatOverview(model: Description): string[] {
  const { problem, missingOperators, fileBytes, memoryBytes, multiplyAdds, device, placement } = model;
  const reason =
    missingOperators.length > 0 ? `it needs ${missingOperators.map(formatName).join(", ")}` : problem?.message;
  return table([
    ["Loads", problem ? `no: ${reason}` : "yes"],
    ...(model.family ? [["Family", model.family]] : []),
    ["File", formatBytes(fileBytes)],
    ...(memoryBytes === undefined ? [] : [["Memory", formatBytes(memoryBytes)]]),
    ["Multiply-adds", formatCount(multiplyAdds.count) + (multiplyAdds.estimated ? " (estimated)" : "")],
    ...deviceRows(device),
    ...(placement ? [["Steps on the CPU", summarizePlacement(placement)]] : []),
  ]);
}

function format(model: Description): string[] {
  const operators = model.operators.map(({ name, count }) => [
    formatCount(count),
    formatName(name),
    model.missingOperators.some((missing) => missing === name || missing.startsWith(`${name} (`)) ? "missing" : "",
  ]);
  const constants = model.constants.map(({ dtype, values, bytes }) => [formatCount(values), formatBytes(bytes), dtype]);
  const blocks = model.blocks.map(({ name, bytes }) => [formatBytes(bytes), formatName(name)]);
  return [
    ...formatOverview(model),
    ...section("Main graph", formatPorts(model)),
    ...model.signatures.flatMap((entry) => section(`Signature ${formatName(entry.name)}`, formatPorts(entry))),
    ...section("Operators", table(operators, 1)),
    ...section("Steps on the CPU", formatCpuSteps(model.placement)),
    ...section("Constant values", table(constants, 2)),
    ...section("Metadata", model.metadata ? formatMetadata(model.metadata) : []),
    ...section("Attached blocks", table(blocks, 1)),
  ];
}

/** Adds `kernlet inspect`. */
export function addInspect(program: Command, terminal: Terminal): void {
  const command = program
    .command("inspect")
    .description("Describe a model, also one that cannot run.")
    .argument("<model>", "an ONNX, .tflite or .task file");
  addDeviceFlags(addModelFlags(command))
    .addHelpText("after", EXAMPLES)
    .action(async (path: string, options: ReportOptions & ModelFlags & DeviceFlags) => {
      const file = await findFile(path, options);
      if ("bundle" in file) return printReport(terminal, options, await describeBundle(file), formatBundle);
      const description = await describeModel(file, options);
      warnOfFloat32(terminal, options, description.device);
      printReport(terminal, options, description, format);
    });
}
