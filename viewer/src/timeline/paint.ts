// One frame of the timeline.

import {Role} from '../data/run';
import {instant} from '../format';
import {counterText, drawCounter} from './counters';
import {rulerHeight, Track} from './layout';
import {drawHighlights, drawPins, drawShade} from './marks';
import {drawArrows, drawMeasure, drawPath, drawSelection} from './overlays';
import type {Pen} from './pen';
import type {Scene} from './scene';
import {LanePainter} from './spans';
import type {Viewport} from './viewport';

function ticks(view: Viewport): {times: number[], step: number} {
  const wanted = view.nsPerPixel * (view.end / view.length > 1000 ? 130 : 95);
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = Math.max(1, [1, 2, 5, 10].map((n) => n * power).find((size) => size >= wanted)!);
  const times = [];
  for (let n = Math.ceil(Math.max(0, view.begin) / step); n * step < view.end; n++) times.push(n * step);
  return {times, step};
}

function drawRuler(pen: Pen, {view}: Scene): void {
  const {times, step} = ticks(view);
  pen.setFont(10.5);
  for (const time of times) {
    const x = Math.round(view.x(time));
    pen.box('line', x, 10, 1, rulerHeight - 10);
    const label = instant(time, step, view.end);
    if (x + 4 + pen.measure(label) < view.right) pen.text('muted', label, x + 4, 18);
  }
  // Where the view lies in the whole run.
  const scale = view.width / Math.max(view.last - view.first, view.length);
  pen.box('stripe', view.left, 0, view.width, 4);
  const left = Math.min(view.left + Math.max(0, view.begin - view.first) * scale, view.right - 3);
  pen.box('counter', left, 0, Math.max(3, view.length * scale), 4);
}

function drawLabel(pen: Pen, {view, layout}: Scene, track: Track): void {
  const x = view.left > 120 ? 14 : 8;
  const room = view.left - x - 6;
  pen.setFont(view.left > 120 ? 12 : 10.5, 600);
  const {counter} = track;
  const peak = counter ? counterText(counter.data, counter.data.peak) : '';
  const note = track.lanes.length ? track.note : `peak ${peak}`;
  pen.text('text', track.name, x, track.top + (note ? 14 : 19), room);
  pen.setFont(10);
  pen.text('muted', note, x, track.top + 27, room);

  // These stand against the lanes that they name.
  const name = (text: string, top: number, bottom: number) => {
    const y = (top + bottom) / 2 + 1;
    if (y >= track.top + 39) pen.text('muted', text, Math.max(x, x + room - pen.measure(text)), y, room);
  };
  const waits = track.lanes.filter((lane) => layout.lanes[lane].role === Role.Wait);
  if (waits.length && counter) name('waiting', layout.bands[waits[0]].top, counter.top - 4);
  if (track.lanes.length && counter) name(`depth, peak ${peak}`, counter.top, counter.top + counter.height);
}

function drawTracks(pen: Pen, scene: Scene, tracks: Track[]): void {
  const {layout, view, search} = scene;
  for (const time of ticks(view).times) {
    pen.box('grid', Math.round(view.x(time)), scene.scroll, 1, scene.height);
  }
  drawShade(pen, scene);
  const painter = new LanePainter(pen, scene);
  const lanes = tracks.flatMap((track) => track.lanes);
  pen.context.globalAlpha = search ? 0.2 : 1;
  for (const lane of lanes) painter.draw(layout.lanes[lane], layout.bands[lane]);
  pen.context.globalAlpha = 1;
  if (search) {
    painter.distinct.length = 0;
    for (const lane of lanes) painter.draw(search.lanes[lane], layout.bands[lane]);
  }
  for (const {counter} of tracks) {
    if (counter) drawCounter(pen, scene, counter.data, counter);
  }
  if (scene.showPath) drawPath(pen, scene);
  drawArrows(pen, scene, painter.distinct);
  drawSelection(pen, scene);
  drawPins(pen, scene);
  drawHighlights(pen, scene);
  drawMeasure(pen, scene);
}

export function paint(pen: Pen, scene: Scene): void {
  const {view, scroll, height} = scene;
  const tracks = scene.layout.tracks.filter(
      (track) => track.height && track.top + track.height > scroll && track.top < scroll + height);
  pen.context.textBaseline = 'middle';
  pen.within(0, 0, view.right, rulerHeight + height, () => {
    pen.box('panel', 0, 0, view.right, rulerHeight + height);
    drawRuler(pen, scene);
    pen.box('line', 0, rulerHeight - 1, view.right, 1);
    pen.box('line', view.left - 1, 0, 1, rulerHeight + height);
  });
  pen.within(0, rulerHeight, view.right, height, () => {
    pen.context.translate(0, rulerHeight - scroll);
    for (const track of tracks) {
      pen.box('line', 0, track.top + track.height - 1, view.right, 1);
      drawLabel(pen, scene, track);
    }
    pen.within(view.left, scroll, view.width, height, () => drawTracks(pen, scene, tracks));
  });
}
