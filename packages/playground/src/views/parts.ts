import type { TensorInfo } from "kernlet";
import { type Child, element, styled } from "./dom.ts";

/** A number to so many significant digits. */
export const formatNumber = (value: number, digits = 4): string => String(Number(value.toPrecision(digits)));

/** A part of 1 as a percentage. */
export const formatShare = (share: number): string => `${(100 * Math.max(0, share)).toFixed(1)}%`;

/** A time to three digits, in a unit that suits it. */
export function formatTime(milliseconds: number): string {
  if (milliseconds === 0) return "too short to measure";
  return milliseconds < 1 ? `${formatNumber(1000 * milliseconds, 3)} µs` : `${formatNumber(milliseconds, 3)} ms`;
}

/** One of Kernlet's messages, which start in lower case and have no full stop. */
export const sentence = (message: string): string => `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;

/** A count with its noun. */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A row of a bar chart, whose `length` is from 0 to 1. */
export function bar(label: string, value: string, length: number, color?: string): HTMLElement {
  const row = element("li", element("span", label), element("span", value));
  return styled(row, { "--length": formatShare(length || 0), "--color": color });
}

/** A tensor's name and type, with a line for each note. */
export function tensorRow({ name, dtype, shape }: TensorInfo, ...notes: Child[]): HTMLElement {
  const type = `${dtype} [${shape.map((side) => (side < 0 ? "any" : side)).join(", ")}]`;
  return element(
    "li",
    element("b", name),
    element("code", type),
    ...notes.map((note) => note && element("small", note)),
  );
}
