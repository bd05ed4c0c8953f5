import { formatType } from "@kernlet/tensor-types";
import { type Command, InvalidArgumentError } from "commander";
import type { GpuModel, Model, Tensor } from "kernlet";
import { type DeviceReport, describeDevice, deviceRows, warnOfFloat32 } from "../devices/describe.ts";
import { DEVICES } from "../devices/devices.ts";
import { addDeviceFlags, type DeviceFlags } from "../devices/flags.ts";
import { exampleInputs } from "../inputs/examples.ts";
import { readInputs } from "../inputs/read.ts";
import { formatProfile, type ProfileReport, reportProfile } from "../measure/profile.ts";
import { type Timing, timeOnce, timeRepeatedly } from "../measure/timing.ts";
import { findModelFile } from "../models/file.ts";
import { addModelFlags, type ModelFlags } from "../models/flags.ts";
import { loadOptionsOf, openModel } from "../models/open.ts";
import { pickSignature, type Runnable } from "../models/runnable.ts";
import { number } from "../terminal/flags.ts";
import { printError, printReport, type ReportOptions, type Terminal } from "../terminal/report.ts";
import { formatBytes, formatCount, formatMilliseconds, table } from "../terminal/text.ts";

const EXAMPLES = `
Examples:
  kernlet bench model.tflite
  kernlet bench model.tflite input.npy --threads 4
  kernlet bench model.tflite --profile
  kernlet bench model.onnx --device webgpu --profile`;

interface BenchOptions extends ReportOptions, ModelFlags, DeviceFlags {
  readonly signature?: string;
  readonly threads: number;
  readonly seconds: number;
  readonly profile?: boolean;
}

/** Times are in milliseconds. */
interface BenchReport {
  readonly inputs: { readonly types: readonly string[]; readonly generated: boolean };
  readonly device?: DeviceReport;
  readonly threads: number;
  readonly memoryBytes: number;
  readonly load: number;
  readonly firstRun: number;
  readonly warm: Timing;
  readonly profile?: ProfileReport;
}

async function bench(path: string, files: readonly string[], options: BenchOptions): Promise<BenchReport> {
  const milliseconds = 1000 * options.seconds;
  const file = await findModelFile(path, options);
  const settings = await loadOptionsOf(file, options);
  const generated = files.length === 0;
  const prepare = async (model: Model | GpuModel): Promise<[Runnable, Tensor[]]> => {
    const signature = await pickSignature(file, model, options.signature);
    const inputs = generated
      ? exampleInputs((await file.read()).graph, signature, options.signature)
      : await readInputs(signature, files);
    return [signature, inputs];
  };
  if (DEVICES[options.device].builds) {
    const untimed = await openModel(file, settings);
    await prepare(untimed)
      .then(([signature, inputs]) => signature.run(inputs))
      .finally(untimed.dispose);
  }
  const start = performance.now();
  const model = await openModel(file, settings);
  const load = performance.now() - start;
  try {
    const [signature, inputs] = await prepare(model);
    const run = (): unknown => signature.run(inputs);
    const firstRun = await timeOnce(run);
    // The engine optimises a kernel only once it is hot.
    await timeRepeatedly(run, milliseconds / 2);
    const warm = await timeRepeatedly(run, milliseconds);
    const { threads, memoryBytes } = model;
    const profile = options.profile
      ? reportProfile(await signature.profile(inputs, { milliseconds }), model)
      : undefined;
    return {
      inputs: { types: inputs.map(formatType), generated },
      device: describeDevice(model, options),
      threads,
      memoryBytes,
      load,
      firstRun,
      warm,
      profile,
    };
  } finally {
    model.dispose();
  }
}

function format({ inputs, device, threads, memoryBytes, load, firstRun, warm, profile }: BenchReport): string[] {
  const [median, fastest, p90] = [warm.median, warm.fastest, warm.p90].map(formatMilliseconds);
  const isOnGpu = device !== undefined && DEVICES[device.name].isGpu;
  const overview = table([
    ["Inputs", inputs.types.length === 0 ? "none" : inputs.types.join(", ") + (inputs.generated ? " (generated)" : "")],
    ...deviceRows(device),
    ...(isOnGpu ? [] : [["Threads", String(threads)]]),
    ["Memory", formatBytes(memoryBytes)],
    ["Load", formatMilliseconds(load)],
    ["First run", formatMilliseconds(firstRun)],
    [
      "Warm run",
      `${median} median, ${fastest} fastest, ${p90} at the 90th percentile (${formatCount(warm.runs)} runs)`,
    ],
  ]);
  return profile ? [...overview, ...formatProfile(profile, isOnGpu)] : overview;
}

function parseThreads(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number of 1 or more.");
}

const parseSeconds = number("above 0 and at most 60", (seconds) => seconds > 0 && seconds <= 60);

/** Adds `kernlet bench`. */
export function addBench(program: Command, terminal: Terminal): void {
  const command = program
    .command("bench")
    .description("Time a model's load, first run and warm runs.")
    .argument("<model>", "an ONNX, .tflite or .task file")
    .argument("[inputs...]", "a file for each input, in order or as NAME=FILE; generated if there are none")
    .option("-s, --signature <name>", "time this signature instead of the main graph")
    .option("-t, --threads <count>", "how many threads to run on", parseThreads, 1)
    .option("--seconds <time>", "how long to time warm runs", parseSeconds, 1)
    .option("--profile", "show the time and rate of each kernel and each operator");
  addDeviceFlags(addModelFlags(command))
    .addHelpText("after", EXAMPLES)
    .action(async (path: string, files: string[], options: BenchOptions) => {
      const report = await bench(path, files, options);
      warnOfFloat32(terminal, options, report.device);
      if (report.device?.software) {
        const message = "this adapter imitates a GPU on the CPU, so these times say nothing about a real one";
        printError(terminal, options, "warning", { code: "SoftwareAdapter", message });
      }
      printReport(terminal, options, report, format);
    });
}
