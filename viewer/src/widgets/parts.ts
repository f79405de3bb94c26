// A length of time, split into named parts.

import type {Part} from '../data/content';
import {h} from '../dom';
import {duration, percent} from '../format';

export function total(parts: Part[]): number {
  return parts.reduce((sum, part) => sum + part.ns, 0);
}

/** Each part carries its name where there is room, so the bar does not rest on colour. */
export function partsBar(parts: Part[]): HTMLElement {
  const whole = total(parts) || 1;
  const words = (part: Part) => `${part.label} ${percent(part.ns / whole)}`;
  const piece = (part: Part) => h(
      'span', {title: words(part), style: `flex-grow:${part.ns / whole * 1000};background:var(--${part.key})`},
      h('span', '', part.label));
  return h('div', {'class': 'parts', 'role': 'img', 'aria-label': parts.map(words).join(', ')},
           parts.map(piece));
}

export function partsLegend(parts: Part[]): HTMLElement {
  const whole = total(parts) || 1;
  return h('ul', 'parts-legend', parts.map(
      (part) => h('li', '', h('i', {class: 'key', style: `background:var(--${part.key})`}), part.label,
                  h('strong', '', duration(part.ns)), h('span', 'muted', percent(part.ns / whole)))));
}

/** "host code 82%, building 18%". */
export function partsText(parts: Part[]): string {
  const whole = total(parts) || 1;
  return parts.filter((part) => part.ns / whole >= 0.02)
      .map((part) => `${part.label} ${percent(part.ns / whole)}`)
      .join(', ');
}
