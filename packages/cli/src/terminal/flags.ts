import { InvalidArgumentError } from "commander";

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

/** An option's flag as it is typed. */
export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
