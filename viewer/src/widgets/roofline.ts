// A kernel against its device's ceilings, on logarithmic axes.

import type {Roofline} from '../data/content';
import {svg} from '../dom';
import {duration, percent, rate} from '../format';

const size = {width: 640, height: 330, left: 86, right: 16, top: 14, bottom: 44};

/** Whole powers of ten around `values`, placed from `from` to `to`. */
function logAxis(values: number[], from: number, to: number) {
  const low = Math.floor(Math.log10(Math.min(...values)) - 0.3);
  const high = Math.ceil(Math.log10(Math.max(...values)) + 0.3);
  return {
    ticks: Array.from({length: high - low + 1}, (_, i) => Number(`1e${low + i}`)),
    at: (value: number) => from + (Math.log10(value) - low) / (high - low) * (to - from),
  };
}

/** Undefined if the figures do not make a chart. */
export function rooflineChart(roofline: Roofline): SVGElement|undefined {
  const {bandwidth, peak, intensity} = roofline;
  const points = roofline.points.filter((point) => point.rate > 0).sort((a, b) => b.rate - a.rate);
  if (!(bandwidth > 0 && peak > 0 && intensity > 0 && points.length)) return undefined;
  const ridge = peak / bandwidth;
  const [left, right] = [size.left, size.width - size.right];
  const [top, bottom] = [size.top, size.height - size.bottom];
  const x = logAxis([intensity, ridge], left, right);
  const start = x.ticks[0] * bandwidth;
  const y = logAxis([peak, start, ...points.map((point) => point.rate)], bottom, top);
  const label = (at: number, level: number, anchor: string, text: string, style = 'muted') =>
      svg('text', {'x': at, 'y': level, 'text-anchor': anchor, 'class': style}, text);

  const grid = [
    x.ticks.map((tick) => [
      svg('path', {class: 'grid', d: `M${x.at(tick)} ${top}V${bottom}`}),
      label(x.at(tick), bottom + 16, 'middle', String(tick)),
    ]),
    y.ticks.map((tick) => [
      svg('path', {class: 'grid', d: `M${left} ${y.at(tick)}H${right}`}),
      label(left - 8, y.at(tick) + 4, 'end', rate(tick, 'op')),
    ]),
    label((left + right) / 2, size.height - 6, 'middle', 'operations per byte (estimated)'),
  ];
  const slope = Math.atan2(y.at(peak) - y.at(start), x.at(ridge) - left) * 180 / Math.PI;
  const roof = [
    svg('path', {class: 'roof', d: `M${left} ${y.at(start)}L${x.at(ridge)} ${y.at(peak)}H${right}`}),
    svg('text', {x: 14, y: -7, transform: `translate(${left} ${y.at(start)}) rotate(${slope})`},
        `memory ${rate(bandwidth, 'B')}`),
    label(right - 4, y.at(peak) - 7, 'end', `arithmetic ${rate(peak, 'op')}`, ''),
  ];
  const side = x.at(intensity) > (left + right) / 2 ? -1 : 1;
  let lastLabel = -Infinity;
  const dots = points.map((point) => {
    lastLabel = Math.max(y.at(point.rate) + 13, lastLabel + 15);
    const words = `${point.label}: ${duration(point.ns)}, ${percent(point.fraction)} of the limit`;
    return [
      svg('circle', {cx: x.at(intensity), cy: y.at(point.rate), r: 5, class: point.label === 'tuned' ? 'tuned' : ''}),
      label(x.at(intensity) + side * 10, lastLabel, side < 0 ? 'end' : 'start', words, ''),
    ];
  });
  return svg('svg', {
    'class': 'roofline',
    'viewBox': `0 0 ${size.width} ${size.height}`,
    'role': 'img',
    'aria-label': `Roofline. ${roofline.verdict}`,
  }, grid, roof, dots);
}
