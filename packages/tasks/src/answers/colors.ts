const GOLDEN_ANGLE = 137.508;

/** A bright colour for a class, as `#rrggbb`. Neighbouring classes get distant hues. */
export function classColor(index: number): string {
  const hue = (index * GOLDEN_ANGLE) / 60;
  const channel = (offset: number): string => {
    const sector = (offset + hue) % 6;
    return Math.round(255 - 200 * Math.max(0, Math.min(sector, 4 - sector, 1))).toString(16);
  };
  return `#${channel(5)}${channel(3)}${channel(1)}`;
}
