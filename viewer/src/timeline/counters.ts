// Draws a queue's depth and the device's memory.

import type {Counter} from '../data/lanes';
import {firstAbove} from '../data/levels';
import {bytes, count} from '../format';
import type {Band} from './layout';
import type {Pen} from './pen';
import type {Scene} from './scene';

export function counterText(counter: Counter, value: number): string {
  if (counter.unit === 'bytes') return bytes(value);
  return (counter.estimated ? '~' : '') + count(value);
}

interface Plateau {
  from: number;
  to: number;
  value: number;
}

/** Each column of pixels gets the highest value that it covers. */
function plateausOf({view}: Scene, {values, levels}: Counter): Plateau[] {
  const level = levels.at(view);
  const {begins: times, firsts} = level;
  const plateaus: Plateau[] = [];
  const add = (from: number, to: number, value: number) => {
    const last = plateaus[plateaus.length - 1];
    if (last?.to === from && last.value === value) {
      last.to = Math.max(from, to);
    } else if (value > 0 && to > from) {
      plateaus.push({from, to, value});
    }
  };
  const right = Math.min(view.right, Math.ceil(view.nearX(view.last)));
  let next = firstAbove(times, view.begin);
  for (let x = view.left; x < right;) {
    const change = next < times.length ? Math.floor(view.nearX(times[next])) : right;
    add(x, change, values[firsts[next] - 1]);
    x = Math.max(x, change);
    if (next === times.length) break;
    const after = level.after(next, view.time(x + 1));
    add(x, ++x, Math.max(values[firsts[next] - 1] ?? 0, values[level.largest(next, after)]));
    next = after;
  }
  return plateaus;
}

export function drawCounter(pen: Pen, scene: Scene, counter: Counter, {top, height}: Band): void {
  const bottom = top + height;
  const tall = (value: number) => Math.ceil(value / (counter.peak || 1) * height);
  const plateaus = plateausOf(scene, counter);
  for (const {from, to, value} of plateaus) pen.box('counter-fill', from, bottom - tall(value), to - from, tall(value));
  for (const {from, to, value} of plateaus) pen.box('counter', from, bottom - tall(value), to - from, 1);
  pen.setFont(10);
  for (const {from, to, value} of plateaus) {
    const text = to - from > 24 ? counterText(counter, value) : '';
    if (!text || pen.measure(text) + 10 > to - from) continue;
    pen.text('muted', text, from + 5, tall(value) < 12 ? Math.max(top + 4, bottom - tall(value) - 5) : bottom - 5);
  }
}
