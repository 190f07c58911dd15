const units: [number, string][] = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "us"],
];

function unitFor(nanoseconds: number): [number, string] {
  return units.find(([size]) => Math.abs(nanoseconds) >= size * 0.9995) ?? [1, "ns"];
}

/** Three significant digits, as in the text report. */
export function duration(nanoseconds: number): string {
  const [size, unit] = unitFor(nanoseconds);
  const value = nanoseconds / size;
  return `${value.toFixed(size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

/** With enough digits to tell apart moments that are `step` apart. */
export function moment(nanoseconds: number, step: number): string {
  if (nanoseconds === 0) return "0";
  const [size, unit] = unitFor(nanoseconds);
  const digits = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, step)) - 1e-9));
  return `${(nanoseconds / size).toFixed(digits)} ${unit}`;
}

export const count = (value: number): string => Math.round(value).toLocaleString("en-US");

export const withArrow = (change: string): string => change.replace(" -> ", " → ");

/** The smallest of 1, 2 or 5 times a power of ten that is at least `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
