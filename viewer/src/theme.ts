// Light or dark, and the style sheet's colours for the canvas.

const root = document.documentElement;
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const colours = new Map<string, string>();
const listeners: Array<() => void> = [];

function apply(dark: boolean): void {
  root.dataset.theme = dark ? 'dark' : 'light';
  colours.clear();
  for (const listener of listeners) listener();
}

export function followSystemTheme(): void {
  apply(prefersDark.matches);
  prefersDark.addEventListener('change', () => apply(prefersDark.matches));
}

export function toggleTheme(): void {
  apply(root.dataset.theme !== 'dark');
}

export function onThemeChange(listener: () => void): void {
  listeners.push(listener);
}

/** A variable of style/theme.css. The styles of spans and the parts of the time are among them. */
export function colour(name: string): string {
  let value = colours.get(name);
  if (value === undefined) {
    value = getComputedStyle(root).getPropertyValue(`--${name}`).trim();
    colours.set(name, value);
  }
  return value;
}
