// The stages of a launch, one below the other.

import type {Part} from '../data/content';
import {h} from '../dom';
import {duration} from '../format';
import {total} from './parts';

/** Waterfalls that are given the same `scale` can be compared. */
export function waterfall(stages: Part[], scale = total(stages)): HTMLElement {
  const share = (ns: number) => `${ns / (scale || 1) * 100}%`;
  let elapsed = 0;
  return h('div', 'waterfall', stages.map(({key, label, ns}) => {
    const style = `left:min(${share(elapsed)},100% - 2px);width:${share(ns)}`;
    elapsed += ns;
    return [
      h('span', 'muted', label),
      h('span', 'rail', h('i', {class: `stage ${key}`, style})),
      h('span', 'number', duration(ns)),
    ];
  }));
}
