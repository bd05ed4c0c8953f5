export function roundUp(bytes: number, unit: number): number {
  return Math.ceil(bytes / unit) * unit;
}
