const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const number = (n: number) => whole.format(n);
export const compact = (n: number) => short.format(n);
export const counted = (n: number, noun: string) => `${number(n)} ${noun}${Math.round(n) === 1 ? "" : "s"}`;

export function duration(milliseconds: number): string {
  if (milliseconds < 0.01) return "< 0.01 ms";
  if (milliseconds < 1000) return `${milliseconds.toFixed(milliseconds < 1 ? 2 : milliseconds < 10 ? 1 : 0)} ms`;
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function bytes(n: number): string {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), units.length - 1);
  return `${rough.format(n / 1024 ** power)} ${units[power] ?? ""}`;
}

export function when(time: number): string {
  const today = new Date(time).toDateString() === new Date().toDateString();
  return new Date(time).toLocaleString(undefined, today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
}

export const commandKey = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
