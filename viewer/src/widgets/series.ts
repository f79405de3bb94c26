// A kernel's run times in order of launch, in which warming up and throttling show.

import {Kind, Run, Span, spanOf, Timing} from '../data/run';
import {h, svg} from '../dom';
import {duration} from '../format';

const mostBars = 240;

/** A bar stands for the longest of its launches. Undefined for a few, or if the page lacks some. */
export function launchSeries(run: Run, kernel: string, pick: (span: Span) => void): HTMLElement|undefined {
  if (run.content.grain) return undefined;
  const {timing, duration: lengths, function: functions} = run.commands;
  const wanted = Array.from(run.functions.name, (name) => run.text(name) === kernel);
  const rows: number[] = [];
  functions.forEach((id, row) => {
    if (id >= 0 && wanted[id] && timing[row] > Timing.Estimated) rows.push(row);
  });
  if (rows.length < 4) return undefined;
  const longer = (a: number, b: number) => lengths[b] > lengths[a] ? b : a;
  const stride = Math.ceil(rows.length / mostBars);
  const bars = Array.from({length: Math.ceil(rows.length / stride)},
                          (_, i) => rows.slice(i * stride, (i + 1) * stride).reduce(longer));
  const tallest = lengths[bars.reduce(longer)] || 1;
  const width = bars.length > 100 ? 1 : 0.8;
  const outline = bars.map((row, i) => `M${i} 100v${-Math.max(1, lengths[row] / tallest * 100)}h${width}V100`);
  const chart = svg('svg', {
    'viewBox': `0 0 ${bars.length} 100`,
    'preserveAspectRatio': 'none',
    'role': 'img',
    'aria-label': `Run times in order of launch, up to ${duration(tallest)}`,
  }, svg('title', {}, `${stride > 1 ? `Each bar is the longest of ${stride}. ` : ''}Click one to see it on the timeline.`),
  svg('path', {d: outline.join('')}));
  chart.addEventListener('click', (event) => {
    const box = chart.getBoundingClientRect();
    const bar = Math.floor((event.clientX - box.left) / box.width * bars.length);
    pick(spanOf(Kind.Command, bars[Math.max(0, Math.min(bar, bars.length - 1))]));
  });
  return h('div', 'series', h('span', '', duration(tallest)), h('span', '', '0'), chart);
}
