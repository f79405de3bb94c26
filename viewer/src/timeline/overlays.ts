// What is drawn over the spans: arrows, the critical path and the selection.

import {firstAbove} from '../data/levels';
import {Kind, kindOf, present, rowOf, Span, Timing} from '../data/run';
import {duration} from '../format';
import type {Band} from './layout';
import type {Pen} from './pen';
import type {Scene} from './scene';

// More would only hide the spans.
const mostArrows = 60;
const mostPathSteps = 400;

export interface Box extends Band {
  left: number;
  right: number;
}

export function boxOf({run, layout, view}: Scene, span: Span): Box|undefined {
  const shown = run.shown(span);
  if (shown === undefined) return undefined;
  const [begin, end] = run.extent(shown);
  const left = Math.round(view.nearX(begin));
  return {...layout.bands[run.lane(shown)], left, right: Math.max(left + 2, Math.round(view.nearX(end)))};
}

/** The whole wait of a command that ran, of which a crowded lane shows only the end. */
export function waitBoxOf({run, layout, view}: Scene, span: Span): Box|undefined {
  if (kindOf(span) !== Kind.Command || run.timing(span) < Timing.Estimated) return undefined;
  const [left, right] = [run.commands.queued[rowOf(span)], run.begin(span)].map((time) => view.nearX(time));
  return {...layout.bands[run.commands.waitLane[rowOf(span)]], left, right: Math.max(left, right)};
}

function drawArrow(pen: Pen, name: string, dashes: number[], from: number[], to: number[]): void {
  const {context} = pen;
  const [x0, y0] = from, [x1, y1] = to;
  const down = y1 > y0 ? 1 : -1;
  const level = Math.abs(y1 - y0) < 1;
  const bend = level ? -14 : (y1 - y0) * 0.6;
  const heading = level ? 1 : down;
  pen.stroke(name, 1.2, dashes, () => {
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0, y0 + bend, x1, level ? y1 + bend : y1 - bend, x1, y1 - heading * 4);
  });
  pen.use(name);
  context.beginPath();
  context.moveTo(x1, y1);
  context.lineTo(x1 - 3.5, y1 - heading * 6);
  context.lineTo(x1 + 3.5, y1 - heading * 6);
  context.fill();
}

/** From the end of `source` to the start of `target`. */
function connect(
    pen: Pen, scene: Scene, name: string, dashes: number[], source: Span, target: Span): void {
  const from = boxOf(scene, source), to = boxOf(scene, target);
  if (!from || !to) return;
  const {run, view} = scene;
  // A blocking enqueue returns after its command has started.
  const x = kindOf(source) === Kind.Call && run.end(source) > run.begin(target) ?
      Math.min(from.right, to.left) : from.right;
  if (Math.max(x, to.left) < view.left || Math.min(x, to.left) > view.right) return;
  const start = from.top + (from.top < to.top ? from.height : 0);
  const end = to.top + (from.top > to.top ? to.height : 0);
  drawArrow(pen, name, dashes, [x, start], [to.left, end]);
}

function connectCommand(pen: Pen, scene: Scene, name: string, command: Span): void {
  const {run} = scene;
  if (run.timing(command) === Timing.None) return;
  const call = run.callOf(command);
  if (call !== undefined) connect(pen, scene, name, [3, 3], call, command);
  for (const earlier of run.waitList(command).slice(0, mostArrows)) {
    connect(pen, scene, name, [], earlier, command);
  }
}

function commandsOf({run}: Scene, spans: Span[]): Span[] {
  return present(spans.map((span) => {
    const kind = kindOf(span);
    return kind === Kind.Command ? span : kind === Kind.Call ? run.commandOf(span) : undefined;
  }));
}

export function drawArrows(pen: Pen, scene: Scene, inView: Span[]): void {
  const commands = scene.showArrows && inView.length < 2000 ? commandsOf(scene, inView) : [];
  if (commands.length <= mostArrows) {
    for (const command of commands) connectCommand(pen, scene, 'arrow', command);
  }
  for (const command of commandsOf(scene, present([scene.selected]))) {
    connectCommand(pen, scene, 'text', command);
  }
}

/** A line under whichever thread or queue the run was waiting for. */
export function drawPath(pen: Pen, {run, layout, view}: Scene): void {
  const {begin, duration: lengths, track} = run.path;
  const first = Math.max(0, firstAbove(begin, view.begin) - 1);
  const last = firstAbove(begin, view.end);
  const joined = last - first <= mostPathSteps;
  const levels: Array<number|undefined> = [];
  let previous: number|undefined;
  const reached: number[] = [];
  for (let step = first; step < last; step++) {
    const y = levels[track[step]] ??= pathLevel(layout, layout.tracks[track[step]].lanes);
    if (!track[step] || y === undefined) continue;
    const left = Math.max(Math.round(view.nearX(begin[step])), reached[track[step]] ?? -Infinity);
    const right = Math.round(view.nearX(begin[step] + lengths[step]));
    if (right <= left) continue;
    pen.box('path', left, y, right - left, 2);
    if (joined && previous !== undefined && previous !== y) {
      pen.box('path-faint', left, Math.min(previous, y), 1, Math.abs(y - previous) + 2);
    }
    reached[track[step]] = right;
    previous = y;
  }
}

function pathLevel(layout: Scene['layout'], lanes: number[]): number|undefined {
  if (!lanes.length) return undefined;
  const tallest = lanes.map((lane) => layout.bands[lane])
                      .reduce((best, band) => band.height > best.height ? band : best);
  return tallest.top + tallest.height;
}

export function outline(pen: Pen, name: string, width: number, dashes: number[], box: Box): void {
  const {left, right, top, height} = box;
  pen.stroke(name, width, dashes, () => pen.context.rect(left - 1, top - 1, right - left + 1, height + 2));
}

export function drawSelection(pen: Pen, scene: Scene): void {
  const {selected, hovered, highlights} = scene;
  const hover = hovered === undefined ? undefined : boxOf(scene, hovered);
  if (hover) outline(pen, 'muted', 1, [], hover);
  const box = selected === undefined ? undefined : boxOf(scene, selected);
  if (selected === undefined || !box) return;
  if (!highlights.some(({span}) => span === selected)) outline(pen, 'text', 2, [], box);
  const wait = waitBoxOf(scene, selected);
  if (wait && wait.right - wait.left > 3) outline(pen, 'text', 1, [2, 2], wait);
}

export function drawMeasure(pen: Pen, {view, ruler, scroll, height}: Scene): void {
  if (!ruler) return;
  const [left, right] = [Math.min(...ruler), Math.max(...ruler)].map((time) => view.nearX(time));
  pen.box('measure', left, scroll, right - left, height);
  for (const x of [left, right]) pen.box('accent', Math.round(x), scroll, 1, height);
  const label = duration(Math.abs(ruler[1] - ruler[0]));
  pen.setFont(11, 700);
  const width = pen.measure(label) + 12;
  pen.box('accent', (left + right - width) / 2, scroll, width, 18);
  pen.text('panel', label, (left + right - width) / 2 + 6, scroll + 10);
}
