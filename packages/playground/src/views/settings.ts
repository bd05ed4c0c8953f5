import type { Normalization } from "kernlet";
import type { ModelReport, RunReport, Settings } from "../engine/reports.ts";
import { byId, element, fill } from "./dom.ts";
import { showFieldProblem } from "./field-problem.ts";
import { formatNumber } from "./parts.ts";

const NOT_USED = "The result does not use this.";

const [family, fit, range] = ["family", "fit", "range"].map(byId<HTMLSelectElement>);
const [threshold, mean, std] = ["threshold", "mean", "std"].map(byId<HTMLInputElement>);
/** The fields that together make one setting. */
const GROUPS: readonly (readonly (HTMLInputElement | HTMLSelectElement)[])[] = [
  [family],
  [fit],
  [threshold],
  [range, mean, std],
];

/** The fields that were edited since the last model was chosen, and so are meant for it. */
const edited = new Set<HTMLElement>();
/** These stay in force while a field is wrong. */
let lastValid: Pick<Settings, "threshold" | "normalization"> = {};

const numbersIn = ({ value }: HTMLInputElement): number[] => (value.match(/[^\s,]+/g) ?? []).map(Number);

function problemWith(field: HTMLInputElement, channels: number): string | undefined {
  const numbers = numbersIn(field);
  if (![1, channels].includes(numbers.length) || !numbers.every(Number.isFinite)) {
    return channels === 1
      ? "Give one number: this model takes grey."
      : "Give one number, or one for each of 3 colours.";
  }
  return field === std && numbers.includes(0) ? "A deviation cannot be 0." : undefined;
}

function readNormalization(channels: number): Normalization | undefined {
  const isTyped = range.value === "custom";
  const problems = [mean, std].map((field) => (range.value ? problemWith(field, channels) : undefined));
  const isWrong = problems.some(Boolean);
  for (const [i, field] of [mean, std].entries()) {
    showFieldProblem(field, isTyped && problems[i] ? `${problems[i]} ${NOT_USED}` : undefined);
  }
  const misfit = `This range is for colour, and this model takes grey. ${NOT_USED}`;
  showFieldProblem(range, isWrong && !isTyped ? misfit : undefined);
  if (isWrong) return lastValid.normalization;
  return range.value ? { mean: numbersIn(mean), std: numbersIn(std) } : undefined;
}

function readThreshold(): number | undefined {
  // Many keyboards for decimals offer only a comma.
  const text = threshold.value.trim().replace(",", ".");
  const isValid = Number(text) >= 0 && Number(text) <= 1;
  showFieldProblem(threshold, isValid ? undefined : `Give a number from 0 to 1. ${NOT_USED}`);
  if (!isValid) return lastValid.threshold;
  return text ? Number(text) : undefined;
}

/** What the form says for a model. A wrong field gets a message, and counts as its last valid value. */
export function readSettings({ channels = 3 }: ModelReport): Settings {
  lastValid = { threshold: readThreshold(), normalization: readNormalization(channels) };
  return {
    ...lastValid,
    family: (family.value || undefined) as Settings["family"],
    fit: (fit.value || undefined) as Settings["fit"],
  };
}

/** Notes that whatever is edited from now on is for a model that is still loading. */
export function expectNewModel(): void {
  edited.clear();
}

/** Puts the form back to its defaults for a new model, except for what was edited while that loaded. */
export function resetSettings({ families, channels, isLandmarker }: ModelReport): void {
  if (family.length === 1) family.append(...families.toSorted().map((name) => new Option(name)));
  for (const group of GROUPS) {
    const isUseless = channels === undefined || (isLandmarker && !group.includes(threshold));
    const isKept = !isUseless && group.some((field) => edited.has(field));
    for (const field of group) {
      field.disabled = isUseless;
      if (!isKept) field.value = "";
    }
  }
  lastValid = {};
  showPreparation();
}

/** Reports each change to the form. */
export function onSettings(changed: () => void): void {
  byId("settings").addEventListener("submit", (event) => event.preventDefault());
  for (const field of GROUPS.flat()) {
    field.addEventListener("input", () => {
      edited.add(field);
      if (field === mean || field === std) range.value = "custom";
    });
    field.addEventListener("change", () => {
      // A preset's value is its mean and its deviation.
      if (field === range && range.value.includes("/")) [mean.value, std.value] = range.value.split("/");
      changed();
    });
  }
}

/** Shows what was done to the photo, if one was used. */
export function showPreparation(preparation?: RunReport["preparation"]): void {
  if (!preparation) return void fill(byId("preparation"));
  const { description, normalization, normalizationFrom, warning } = preparation;
  if (!range.value) {
    [mean.value, std.value] = [normalization.mean, normalization.std].map((numbers) =>
      numbers.map((number) => formatNumber(number, 6)).join(", "),
    );
  }
  fill(
    byId("preparation"),
    `The photo: ${description}.`,
    normalizationFrom === "assumed" && !range.disabled && " If the result looks wrong, try another range.",
    warning && element("b.warning", ` Warning: ${warning}.`),
  );
}
