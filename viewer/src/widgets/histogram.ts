// How many launches took how long.

import type {Bin} from '../data/content';
import {h} from '../dom';
import {count, duration} from '../format';

export function histogram(bins: Bin[]): HTMLElement {
  const tallest = Math.max(1, ...bins.map((bin) => bin.count));
  const words = (bin: Bin) =>
      `${duration(bin.from)} to ${duration(bin.to)}: ${count(bin.count, 'launch', 'launches')}`;
  const column = (bin: Bin) => h(
      'li', {'title': words(bin), 'aria-label': words(bin)}, h('span', '', bin.count > 0 && count(bin.count)),
      bin.count > 0 && h('i', {style: `height:${bin.count / tallest * 85}%`}));
  const edges = [...bins.map((bin) => bin.from), bins[bins.length - 1].to];
  const stride = Math.ceil(bins.length / 4);
  const labels = edges.flatMap((edge, i) => {
    const last = i === bins.length;
    if (!last && (i % stride || bins.length - i < stride * 0.7)) return [];
    return h('span', {style: `left:${i / bins.length * 100}%`}, duration(edge));
  });
  return h('div', 'histogram', h('ol', '', bins.map(column)), h('div', 'axis', labels));
}
