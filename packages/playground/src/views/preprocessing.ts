import type { Preparation } from "kernlet";
import type { Settings } from "../engine/reports.ts";
import { byId, element, fill } from "./dom.ts";
import { formatNumber } from "./parts.ts";

const SOURCES: Record<Preparation["normalizationFrom"], string> = {
  metadata: "The mean and deviation are from the model's metadata.",
  assumed: "The mean and deviation are assumed: if the result looks wrong, try another range.",
  options: "The mean and deviation are your own.",
};

const form = byId<HTMLFormElement>("settings");
const [fit, range] = ["fit", "range"].map(byId<HTMLSelectElement>);
const [mean, std] = ["mean", "std"].map(byId<HTMLInputElement>);

/** Whatever is no list of numbers is left for Kernlet to refuse. */
const numbersIn = ({ value }: HTMLInputElement): number[] => (value.match(/[^\s,]+/g) ?? []).map(Number);

/** What the form says. */
export function readSettings(): Settings {
  return {
    fit: fit.value as Settings["fit"],
    normalization: range.value === "default" ? undefined : { mean: numbersIn(mean), std: numbersIn(std) },
  };
}

/** Puts the form back to a new model's defaults. */
export function resetSettings(): void {
  form.reset();
  fill(byId("preparation"));
  byId("preprocessing").hidden = false;
}

/** Reports each change to the form. */
export function onSettings(changed: () => void): void {
  form.addEventListener("input", ({ target }) => {
    if (target === mean || target === std) range.value = "custom";
  });
  form.addEventListener("change", ({ target }) => {
    // A preset's value is its mean and its deviation.
    if (target === range && range.value.includes("/")) [mean.value, std.value] = range.value.split("/");
    changed();
  });
}

/** Shows what was done to the photo, or hides the form if no photo was used. */
export function showPreparation(preparation?: Preparation): void {
  byId("preprocessing").hidden = !preparation;
  if (!preparation) return;
  const { width, height, channels, layout, normalization, normalizationFrom, warning } = preparation;
  if (range.value === "default") {
    [mean.value, std.value] = [normalization.mean, normalization.std].map((numbers) =>
      numbers.map((number) => formatNumber(number, 6)).join(", "),
    );
  }
  fill(
    byId("preparation"),
    `Resized to ${width} × ${height} in ${channels === 1 ? "grey" : "RGB"} (${layout.toUpperCase()}), `,
    "then (byte − mean) / deviation. ",
    element(normalizationFrom === "assumed" ? "b" : "span", SOURCES[normalizationFrom]),
    warning && element("b.warning", ` Warning: ${warning}.`),
  );
}
