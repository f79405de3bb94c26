// Draws lanes, in time that depends on the pixels and not on the spans.

import type {Lane} from '../data/lanes';
import {firstAbove} from '../data/levels';
import {Kind, kindOf, Role, rowOf, Span, Timing} from '../data/run';
import {duration} from '../format';
import type {Band} from './layout';
import type {Pen} from './pen';
import type {Scene} from './scene';

const labelPadding = 5;
const kernelShades = ['kernels', 'kernels-2', 'kernels-3'];

export class LanePainter {
  /** The spans that were drawn wide enough to be told apart. */
  readonly distinct: Span[] = [];

  constructor(private readonly pen: Pen, private readonly scene: Scene) {}

  draw(lane: Lane, band: Band): void {
    const {view} = this.scene;
    const level = lane.levels.at(view);
    const {begins, ends, firsts} = level;
    const pixel = view.nsPerPixel;
    const crowd = new Crowd(this.pen, band);
    for (let i = firstAbove(ends, view.begin); i < begins.length && begins[i] < view.end;) {
      if (ends[i] - begins[i] >= pixel * 2 && !this.isBlock(lane.span(firsts[i]))) {
        this.drawWide(lane, firsts[i++], band);
        continue;
      }
      // All the narrow spans that begin in this column of pixels become one bar.
      const x = Math.floor(view.nearX(begins[i]));
      let next = level.after(i, view.time(x + 1));
      if (next > i + 1 && ends[next - 1] - begins[next - 1] >= pixel * 2) next--;
      const longest = lane.span(level.largest(i, next));
      const style = this.styleOf(longest, lane.role);
      const width = Math.max(1, Math.ceil(view.nearX(ends[next - 1]) - 0.2) - x);
      const extent = ends[next - 1] - begins[i];
      if (lane.role === Role.Path) {
        // The path has no holes, so a pixel for each short step would overstate it.
        if (extent > pixel / 2) crowd.add(x, width, style, 1);
      } else if (firsts[next] === firsts[i] + 1 && !this.isBlock(longest)) {
        crowd.add(x, width, style, 1);
        this.distinct.push(longest);
      } else {
        const busy = lane.busyBefore[firsts[next]] - lane.busyBefore[firsts[i]];
        crowd.add(x, width, style, busy / Math.max(pixel, extent));
      }
      i = next;
    }
    crowd.flush();
  }

  private isBlock(span: Span): boolean {
    return kindOf(span) === Kind.Mark && this.scene.run.marks.merged[rowOf(span)] > 0;
  }

  private styleOf(span: Span, role: Role): string {
    const {run} = this.scene;
    return role === Role.Wait ? 'submitted' : run.text(run.field(span, 'style'));
  }

  /** Tells one kernel from the next. */
  private shadeOf(launch: Span): string {
    return kernelShades[this.scene.run.commands.function[rowOf(launch)] % kernelShades.length];
  }

  private drawWide(lane: Lane, index: number, {top, height}: Band): void {
    const {pen, scene: {run, view}} = this;
    const span = lane.span(index);
    const x = Math.round(view.nearX(lane.begins[index]));
    const full = Math.round(view.nearX(lane.ends[index])) - x;
    const width = full > 3 ? full - 1 : full;  // a gap tells neighbours apart
    const timing = kindOf(span) === Kind.Command ? run.timing(span) : Timing.None;
    const waits = lane.role === Role.Wait;
    const style = this.styleOf(span, lane.role);
    pen.box(style === 'kernels' && lane.role === Role.Run ? this.shadeOf(span) : style, x, top, width, height);
    if (waits && timing === Timing.Stages) {
      const {queued, toSubmit} = run.commands;
      const submit = view.nearX(queued[rowOf(span)] + toSubmit[rowOf(span)]);
      const before = Math.max(0, Math.min(width, Math.round(submit) - x));
      pen.box('panel', x, top, before, height);
      pen.box(pen.hatch('queued'), x, top, before, height);
    }
    if (timing === Timing.Estimated) pen.box(pen.hatch('veil'), x, top, width, height);
    this.distinct.push(span);

    const left = Math.max(x, view.left) + labelPadding;
    const room = Math.min(x + width, view.right) - left - labelPadding;
    if (room < 18 || height < 10) return;
    if (waits) return this.labelWait(span, left, top + height / 2, room);
    const titles = run.labels(span).map((title) => style === 'failed' ? `✕ ${title}` : title);
    const took = (timing === Timing.Estimated ? '~' : '') + duration(run.field(span, 'duration'));
    pen.setFont(11.5, 500);
    const texts = [...titles.map((title) => `${title}  ${took}`), ...titles];
    const text = texts.find((each) => pen.measure(each) <= room) ?? titles[titles.length - 1];
    pen.text('on-span', text, left, top + height / 2 + 1, room);
  }

  private labelWait(command: Span, x: number, y: number, room: number): void {
    const {pen, scene: {run}} = this;
    const unfinished = run.timing(command) === Timing.Unfinished;
    const label = `${run.name(command)} ${unfinished ? 'was not seen to finish' : 'waits'}`;
    pen.setFont(9.5);
    if (pen.measure(label) > room) return;
    pen.box('submitted', x - 2, y - 5.5, pen.measure(label) + 4, 11);
    pen.text('text', label, x, y + 0.5);
  }
}

/** Joins neighbouring bars that look alike. A bar is as tall as its spans are dense. */
class Crowd {
  private left = 0;
  private right = 0;
  private style = '';
  private height = 0;

  constructor(private readonly pen: Pen, private readonly band: Band) {}

  add(x: number, width: number, style: string, share: number): void {
    // In a few steps, or no two bars would look alike.
    const height = Math.round(this.band.height * (0.3 + 0.7 * Math.round(Math.min(1, share) * 5) / 5));
    if (x > this.right || style !== this.style || height !== this.height) {
      this.flush();
      this.left = x;
      this.style = style;
      this.height = height;
    }
    this.right = x + width;
  }

  flush(): void {
    const {left, right, style, height, band} = this;
    if (style) this.pen.box(style, left, band.top + band.height - height, right - left, height);
  }
}
