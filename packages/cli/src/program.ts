import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { addBench } from "./commands/bench.ts";
import { addCompile } from "./commands/compile.ts";
import { addInspect } from "./commands/inspect.ts";
import { addRun } from "./commands/run.ts";
import { EXIT, Failure } from "./failure.ts";
import { printError, type Terminal } from "./terminal/report.ts";

const HELP = `
Examples:
  kernlet inspect model.onnx
  kernlet run model.tflite photo.jpg
  kernlet bench model.tflite --profile
  kernlet compile model.tflite --out compiled

Exit codes:
  ${EXIT.failed}  the model failed while it ran, or Kernlet itself did
  ${EXIT.usage}  the command line is wrong
  ${EXIT.badModel}  the model cannot be read, or is damaged
  ${EXIT.unsupported}  the model needs something that Kernlet lacks
  ${EXIT.badInput}  an input cannot be read, or does not fit the model
  ${EXIT.cannotWrite}  an output cannot be written
  ${EXIT.noDevice}  the device is not available`;

function createProgram(terminal: Terminal, writeUsageError: Terminal["error"]): Command {
  const { version } = createRequire(import.meta.url)("@kernlet/cli/package.json");
  const program = new Command("kernlet")
    .description("Run, inspect, time and compile ONNX and .tflite models.")
    .version(version)
    .addHelpText("after", HELP)
    .configureOutput({ writeOut: terminal.out, writeErr: terminal.error, outputError: writeUsageError })
    .exitOverride();
  for (const add of [addRun, addInspect, addBench, addCompile]) add(program, terminal);
  for (const command of program.commands) command.option("--json", "print the report, or the error, as JSON");
  return program;
}

/** Carries out a command line, and returns its exit code. */
export async function runCommand(args: readonly string[], terminal: Terminal): Promise<number> {
  // A usage error comes before the options have been parsed.
  const wantsJson = args.includes("--json");
  const complain = (code: string, message: string): void =>
    printError(terminal, { json: wantsJson }, "error", { code, message });
  const complainOfUsage = (text: string): void =>
    complain("InvalidArgument", text.trim().replace("error: ", "").replaceAll("\n", " "));

  try {
    await createProgram(terminal, complainOfUsage).parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
    const { code, message, exitCode } = Failure.from(error, EXIT.failed);
    complain(code, message);
    return exitCode;
  }
}
