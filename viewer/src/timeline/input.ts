// Wheel, drag, pinch and keys.

import {present} from '../data/run';
import {rulerHeight} from './layout';
import type {Timeline} from './timeline';

interface Point {
  x: number;
  y: number;
}

// A press that moves less than this is a click.
const slop = 4;

function pointOf(timeline: Timeline, event: MouseEvent): Point {
  const {left, top} = timeline.canvas.getBoundingClientRect();
  return {x: event.clientX - left, y: event.clientY - top};
}

function listenToWheel(timeline: Timeline): void {
  const {view} = timeline.scene;
  timeline.canvas.addEventListener('wheel', (event) => {
    const {x} = pointOf(timeline, event);
    if (x < view.left) return;  // over the labels, it scrolls
    event.preventDefault();
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan((event.deltaX || event.deltaY) * scale);
    } else {
      // A touchpad's pinch comes as a wheel with Ctrl, in small steps.
      const power = -event.deltaY * scale * (event.ctrlKey ? 0.01 : 0.003);
      view.zoom(Math.exp(Math.max(-1, Math.min(1, power))), x);
    }
    timeline.hover();
    timeline.redraw();
  }, {passive: false});
}

function listenToPointers(timeline: Timeline): void {
  const {canvas, scene, scroller} = timeline;
  const held = new Map<number, Point>();
  let travelled = 0;
  let measuring = false;

  const drag = (from: Point, to: Point, other?: Point) => {
    if (measuring) {
      scene.ruler![1] = scene.view.time(to.x);
    } else if (other) {
      scene.view.zoom((Math.abs(to.x - other.x) + 20) / (Math.abs(from.x - other.x) + 20), other.x);
    } else {
      scene.view.pan(from.x - to.x);
      scroller.scrollTop += from.y - to.y;
    }
  };
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button) return;
    const point = pointOf(timeline, event);
    held.set(event.pointerId, point);
    canvas.setPointerCapture(event.pointerId);
    travelled = held.size > 1 ? slop : 0;
    measuring = event.shiftKey || point.y < rulerHeight;
    if (measuring) scene.ruler = [scene.view.time(point.x), scene.view.time(point.x)];
  });
  canvas.addEventListener('pointermove', (event) => {
    const to = pointOf(timeline, event), from = held.get(event.pointerId);
    if (!from) return timeline.hover(to.x, to.y);
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    drag(from, to, [...held.values()].find((point) => point !== from));
    held.set(event.pointerId, to);
    timeline.hover();
    timeline.redraw();
  });
  canvas.addEventListener('pointerup', (event) => {
    if (!held.delete(event.pointerId) || travelled >= slop) return;
    const {x, y} = pointOf(timeline, event);
    scene.ruler = undefined;
    timeline.click(x, y);
  });
  canvas.addEventListener('pointercancel', (event) => held.delete(event.pointerId));
  canvas.addEventListener('pointerleave', () => timeline.hover());
  canvas.addEventListener('dblclick', () => timeline.frame(present([scene.selected])));
}

/** Zooms to what is measured, or else to what is selected. */
function fit(timeline: Timeline): void {
  const {view, ruler, selected} = timeline.scene;
  if (ruler) return view.frame(Math.min(...ruler), Math.max(...ruler));
  timeline.frame(present([selected]));
}

function listenToKeys(timeline: Timeline): void {
  const {scene, canvas} = timeline;
  const {view} = scene;
  let pointer: number|undefined;
  canvas.addEventListener('pointermove', (event) => pointer = pointOf(timeline, event).x);
  canvas.addEventListener('pointerleave', () => pointer = undefined);
  const zoom = (factor: number) => {
    const shown = scene.selected === undefined ? undefined : scene.run.shown(scene.selected);
    const selected = shown === undefined ? undefined : view.x(scene.run.extent(shown)[0]);
    view.zoom(factor, present([pointer, selected]).find((x) => x >= view.left && x <= view.right));
  };
  const anywhere = new Map(Object.entries({
    'w': () => zoom(1.4),
    '+': () => zoom(1.4),
    's': () => zoom(1 / 1.4),
    '-': () => zoom(1 / 1.4),
    'a': () => view.pan(-view.width / 10),
    'd': () => view.pan(view.width / 10),
    'f': () => fit(timeline),
    '0': () => view.reset(),
    'escape': () => {
      scene.ruler = undefined;
      timeline.select(undefined);
    },
  }));
  // Elsewhere, these scroll what has the focus.
  const onCanvas = new Map(Object.entries({
    arrowleft: () => timeline.step(-1, 0),
    arrowright: () => timeline.step(1, 0),
    arrowup: () => timeline.step(0, -1),
    arrowdown: () => timeline.step(0, 1),
  }));
  document.addEventListener('keydown', (event) => {
    if (!isShortcut(event) || !canvas.offsetParent) return;
    const key = event.key.toLowerCase();
    const action = anywhere.get(key) ?? (event.target === canvas ? onCanvas.get(key) : undefined);
    if (!action) return;
    event.preventDefault();
    action();
    timeline.hover();
    timeline.redraw();
  });
}

/** False for typing, and for the browser's own shortcuts. */
export function isShortcut(event: KeyboardEvent): boolean {
  const typing = event.target instanceof HTMLInputElement;
  return !typing && !event.ctrlKey && !event.metaKey && !event.altKey;
}

export function listenToInput(timeline: Timeline): void {
  listenToWheel(timeline);
  listenToPointers(timeline);
  listenToKeys(timeline);
}
