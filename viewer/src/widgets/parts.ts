// A length of time, split into named parts.

import type {Part} from '../data/content';
import {button, h} from '../dom';
import {duration, percent} from '../format';

export function total(parts: Part[]): number {
  return parts.reduce((sum, part) => sum + part.ns, 0);
}

/** Joins the parts that are too small to see. `parts` come largest first. */
function folded(parts: Part[]): Array<Part&{members?: Part[]}> {
  const small = parts.filter((part) => part.ns * 200 < total(parts));
  if (small.length < 2) return parts;
  return [...parts.slice(0, -small.length), {key: 'line', label: 'the rest', ns: total(small), members: small}];
}

/** Each part carries its name where there is room, so the bar does not rest on colour. */
export function partsBar(parts: Part[]): HTMLElement {
  const whole = total(parts) || 1;
  const words = (part: Part) => `${part.label} ${percent(part.ns / whole)}`;
  const piece = (part: Part) => h(
      'span', {title: words(part), style: `flex-grow:${part.ns / whole * 1000};background:var(--${part.key})`},
      h('span', '', part.label));
  return h('div', {'class': 'parts', 'role': 'img', 'aria-label': parts.map(words).join(', ')},
           folded(parts).map(piece));
}

export function partsLegend(parts: Part[], pick?: (part: Part) => void): HTMLElement {
  const whole = total(parts) || 1;
  return h('ul', 'parts-legend', folded(parts).map((part) => {
    const title = part.members?.map(({label, ns}) => `${label} ${duration(ns)}`).join(', ');
    const label = pick && !title ? button({class: 'link', title: 'Show on the timeline'}, () => pick(part), part.label) :
                                   part.label;
    return h('li', {title}, h('i', {class: 'key', style: `background:var(--${part.key})`}), label,
             h('strong', '', duration(part.ns)), h('span', 'muted', percent(part.ns / whole)));
  }));
}

/** "host code 82%, building 18%". */
export function partsText(parts: Part[]): string {
  const whole = total(parts) || 1;
  return parts.filter((part) => part.ns / whole >= 0.02)
      .map((part) => `${part.label} ${percent(part.ns / whole)}`)
      .join(', ');
}
