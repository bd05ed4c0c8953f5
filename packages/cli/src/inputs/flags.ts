import { type Command, InvalidArgumentError, Option } from "commander";
import type { InputOptions } from "./reader.ts";

/** A parser of numbers with commas between them, which explains a refusal by `rule`. */
export function numbers(rule: string, isValid: (list: number[]) => boolean): (text: string) => number[] {
  return (text) => {
    const list = text.split(",").map((item) => (item.trim() ? Number(item) : Number.NaN));
    if (list.every(Number.isFinite) && isValid(list)) return list;
    throw new InvalidArgumentError(`It must be ${rule}.`);
  };
}

/** A parser of one number, which explains a refusal by `rule`. */
export function number(rule: string, isValid: (value: number) => boolean = () => true): (text: string) => number {
  return (text) => numbers(rule, (list) => list.length === 1 && isValid(list[0]))(text)[0];
}

/** Parses a whole number of 1 or more. */
export const count = number("a whole number of 1 or more", (value) => Number.isInteger(value) && value > 0);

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
