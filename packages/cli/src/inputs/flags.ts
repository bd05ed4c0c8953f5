import { type Command, InvalidArgumentError, Option } from "commander";
import { count, numbers } from "../terminal/flags.ts";
import type { InputOptions } from "./reader.ts";

function parseSize(text: string): InputOptions["size"] {
  const [, width, height] = /^([1-9]\d*)x([1-9]\d*)$/i.exec(text) ?? [];
  if (width) return { width: Number(width), height: Number(height) };
  throw new InvalidArgumentError("It must be a width and a height, such as 224x224.");
}

/** Adds the flags of {@link InputOptions}. */
export function addInputFlags(command: Command): Command {
  const isPerChannel = ({ length }: number[]): boolean => length === 1 || length === 3;
  const range = numbers("two different numbers, such as -1,1", (list) => list.length === 2 && list[0] !== list[1]);
  const std = numbers("1 or 3 numbers other than 0", (list) => isPerChannel(list) && !list.includes(0));
  return command
    .optionsGroup("Images and sound:")
    .addOption(
      new Option(
        "--fit <how>",
        "for an image of other proportions; by default as is usual for the model's family, or else stretch",
      ).choices(["stretch", "letterbox", "crop"]),
    )
    .addOption(
      new Option("--range <min,max>", "the values of black and white").argParser(range).conflicts(["mean", "std"]),
    )
    .option("--mean <r,g,b>", "subtract this from values of 0 to 255", numbers("1 or 3 numbers", isPerChannel))
    .option("--std <r,g,b>", "then divide by this", std)
    .addOption(new Option("--layout <axes>", "where the input's shape allows both").choices(["nhwc", "nchw"]))
    .option("--size <WxH>", "for an input of dynamic size; the image's own by default", parseSize)
    .option("--sample-rate <hertz>", "resample sound to this rate", count);
}
