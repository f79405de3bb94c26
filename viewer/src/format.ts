// Numbers as the terminal's reports write them.

function threeDigits(value: number): string {
  const size = Math.abs(value);
  return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

function timeUnit(ns: number): [number, string] {
  const size = Math.abs(ns);
  if (size < 999.5) return [1, 'ns'];
  if (size < 999.5e3) return [1e3, 'µs'];
  return size < 999.5e6 ? [1e6, 'ms'] : [1e9, 's'];
}

export function duration(ns: number): string {
  const [scale, unit] = timeUnit(ns);
  return `${scale === 1 ? Math.round(ns) : threeDigits(ns / scale)} ${unit}`;
}

/** A point in time, to the nearest `step`, in the unit that suits `largest`. */
export function instant(ns: number, step: number, largest = ns): string {
  const [scale, unit] = timeUnit(largest);
  const digits = Math.max(0, Math.ceil(Math.log10(scale / Math.max(step, 1)) - 1e-9));
  return `${(ns / scale).toFixed(digits)} ${unit}`;
}

export function count(value: number, one?: string, many = `${one}s`): string {
  const digits = value.toLocaleString('en');
  return one ? `${digits} ${value === 1 ? one : many}` : digits;
}

export function bytes(value: number): string {
  if (value < 1024) return count(value, 'byte');
  const power = Math.min(6, Math.floor(Math.log2(value) / 10));
  const size = value / 1024 ** power;
  return `${Number.isInteger(size) ? size : threeDigits(size)} ${'KMGTPE'[power - 1]}iB`;
}

export function percent(fraction: number): string {
  const value = fraction * 100;
  if (value > 0 && value < 0.05) return '<0.1%';
  return `${value.toFixed(value && value < 0.95 ? 1 : 0)}%`;
}

/** "11.2 GB/s". */
export function rate(perSecond: number, unit: string): string {
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(perSecond) / 3 + 1e-9)));
  const prefix = power ? 'kMGTP'[power - 1] : '';
  return `${Number(threeDigits(perSecond / 1000 ** power))} ${prefix}${unit}/s`;
}

export function bandwidth(size: number, ns: number): string {
  return size && ns > 0 ? rate(size / ns * 1e9, 'B') : '';
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
