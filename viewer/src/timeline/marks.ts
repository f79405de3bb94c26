// How findings show on the timeline: the open one's spans, and a pin for each of the others.

import {Kind, kindOf} from '../data/run';
import {rulerHeight} from './layout';
import {Box, boxOf, outline, waitBoxOf} from './overlays';
import type {Pen} from './pen';
import type {Pin, Scene} from './scene';

const pinRadius = 7;
const captionHeight = 13;

/** A pin that would cover a worse one, or the open one's caption, is left out. */
function placePins(scene: Scene): Array<Pin&{x: number, y: number}> {
  const {view} = scene;
  const placed: Array<Pin&{x: number, y: number}> = [];
  const open = scene.highlights[0] && boxOf(scene, scene.highlights[0].span);
  for (const pin of scene.pins) {
    const box = boxOf(scene, pin.span);
    if (!box || box.right < view.left || box.left > view.right) continue;
    const x = Math.max(view.left + pinRadius, Math.min(box.left + 1, view.right - pinRadius));
    const y = box.top - pinRadius + 1;
    if (open?.top === box.top && Math.abs(open.right - x) < pinRadius * 2) continue;
    if (placed.every((other) => other.y !== y || Math.abs(other.x - x) > pinRadius * 2)) placed.push({...pin, x, y});
  }
  return placed;
}

/** `x` and `y` are on the canvas. */
export function pinAt(scene: Scene, x: number, y: number): Pin|undefined {
  const level = y - rulerHeight + scene.scroll;
  return y < rulerHeight ? undefined :
                           placePins(scene).find((pin) => Math.hypot(pin.x - x, pin.y - level) <= pinRadius + 1);
}

export function drawPins(pen: Pen, scene: Scene): void {
  pen.setFont(9.5, 700);
  for (const {x, y, index, severity} of placePins(scene)) {
    const number = String(index + 1);
    pen.use(severity);
    pen.context.beginPath();
    pen.context.arc(x, y, pinRadius, 0, Math.PI * 2);
    pen.context.fill();
    pen.text('panel', number, x - pen.measure(number) / 2, y + 0.5);
  }
}

export function drawHighlights(pen: Pen, scene: Scene): void {
  const {view} = scene;
  const taken: Box[] = [];
  for (const {span, caption, waiting, since} of scene.highlights) {
    const box = (waiting && waitBoxOf(scene, span)) || boxOf(scene, span);
    if (box && since !== undefined) box.left = boxOf(scene, since)?.left ?? box.left;
    if (!box || box.right < view.left || box.left > view.right) continue;
    outline(pen, 'highlight', 2, [], box);
    if (!caption) continue;
    pen.setFont(10, 700);
    const width = pen.measure(caption) + 10;
    let left = Math.max(view.left, Math.min(box.right + 1, view.right) - width);
    const top = box.top - captionHeight;
    for (const other of taken) {
      if (other.top === top && left < other.right && left + width > other.left) left = other.right + 3;
    }
    taken.push({left, right: left + width, top, height: captionHeight});
    pen.box('highlight', left, top, width, captionHeight);
    pen.text('on-highlight', caption, left + 5, top + 7);
  }
}

/** A shade from top to bottom, behind a finding's call, that shows what ran meanwhile. */
export function drawShade(pen: Pen, scene: Scene): void {
  const call = scene.highlights.find(({span}) => kindOf(span) === Kind.Call);
  const box = call && boxOf(scene, call.span);
  if (box) pen.box('shade', box.left, scene.scroll, box.right - box.left, scene.height);
}
