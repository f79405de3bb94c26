// The timeline's canvas, and what can be done to it.

import {firstAbove} from '../data/levels';
import {Kind, kindOf, present, Role, Run, Span} from '../data/run';
import {fill, h, prose, set} from '../dom';
import {duration} from '../format';
import {onThemeChange} from '../theme';
import {counterText} from './counters';
import {contains, Layout, rulerHeight} from './layout';
import {pinAt} from './marks';
import {paint} from './paint';
import {Pen} from './pen';
import type {Scene} from './scene';
import {Viewport} from './viewport';

// How far from a thin span a click may land, in pixels.
const reach = 4;

export class Timeline {
  readonly scene: Scene;
  readonly canvas = h('canvas', {
    'tabindex': 0,
    'role': 'application',
    'aria-label': 'Timeline. W and S zoom, A and D pan, and the arrow keys move between spans.',
  });
  private readonly spacer = h('div');
  readonly scroller = h('div', 'scroller', this.canvas, this.spacer);
  private readonly tooltip = h('div', {class: 'tooltip', hidden: ''});
  readonly element = h('div', 'plot', this.scroller, this.tooltip);
  private readonly pen = new Pen(this.canvas.getContext('2d', {alpha: false})!);
  private scheduled = false;
  onSelect: (span: Span|undefined) => void = () => {};
  onPin: (finding: number) => void = () => {};
  onDraw: () => void = () => {};

  constructor(run: Run) {
    const layout = new Layout(run);
    const view = new Viewport(layout.first, layout.last);
    this.scene =
        {run, layout, view, scroll: 0, height: 0, highlights: [], pins: [], showPath: true, showArrows: true};
    this.element.style.setProperty('--wanted', `${layout.height + rulerHeight}px`);
    this.scroller.addEventListener('scroll', () => this.redraw());
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    onThemeChange(() => this.redraw());
  }

  /** Before the next frame, however often it is asked. */
  redraw(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      this.draw();
    });
  }

  select(span: Span|undefined): void {
    this.scene.selected = span;
    this.onSelect(span);
    this.redraw();
  }

  click(x: number, y: number): void {
    const pin = pinAt(this.scene, x, y);
    if (pin) return this.onPin(pin.index);
    this.select(this.spanAt(x, y));
  }

  /** Zooms to fit the spans. */
  frame(spans: Span[]): void {
    const {run, view} = this.scene;
    const shown = present(spans.map((span) => run.shown(span)));
    if (!shown.length) return;
    const times = shown.flatMap((span) => run.extent(span));
    view.frame(Math.min(...times), Math.max(...times));
    for (const span of shown.reverse()) this.scrollTo(run.lane(span));
    this.redraw();
  }

  /** Selects a span, and moves no more than it takes to see it. */
  reveal(span: Span): void {
    const {run, view} = this.scene;
    this.select(span);
    const shown = run.shown(span);
    if (shown === undefined) return;
    const [begin, end] = run.extent(shown);
    if (end - begin < view.nsPerPixel * 3) {
      const length = Math.max((end - begin) * 12, 1000);
      view.show((begin + end - length) / 2, length);
    } else if (end < view.begin || begin > view.end) {
      view.show(begin - view.length / 3, view.length);
    }
    this.scrollTo(run.lane(shown));
  }

  /** To a neighbour of the selection, along its lane or across lanes. */
  step(along: number, across: number): void {
    const {run, layout, view, selected} = this.scene;
    const lanes = layout.order().filter((lane) => {
      return layout.lanes[lane].role !== Role.Wait && layout.lanes[lane].spans.length;
    });
    const from = selected === undefined ? undefined : run.shown(selected);
    const at = from === undefined ? -1 : lanes.indexOf(run.lane(from));
    const lane = layout.lanes[lanes[at < 0 ? Math.min(1, lanes.length - 1) : at + across]];
    if (!lane) return;
    const time = from === undefined ? view.begin : Math.max(view.begin, run.begin(from));
    const index = at >= 0 && along ? lane.spans.indexOf(from!) + along : firstAbove(lane.ends, time);
    this.reveal(lane.span(Math.max(0, Math.min(index, lane.spans.length - 1))));
  }

  spanAt(x: number, y: number): Span|undefined {
    const {layout, view, scroll, search} = this.scene;
    const at = layout.laneAt(y - rulerHeight + scroll);
    if (at === undefined || x < view.left || y < rulerHeight) return undefined;
    for (const lane of present([search?.lanes[at], layout.lanes[at]])) {
      for (const slack of [0.5, reach]) {
        const from = firstAbove(lane.ends, view.time(x - slack));
        const to = firstAbove(lane.begins, view.time(x + slack));
        if (from < to) return lane.span(lane.levels.finest.largest(from, to));
      }
    }
    return undefined;
  }

  /** Without a place, the pointer has left. */
  hover(x = -1, y = -1): void {
    const {scene, tooltip, canvas} = this;
    const pin = pinAt(scene, x, y);
    const span = pin?.span ?? this.spanAt(x, y);
    if (span !== scene.hovered) this.redraw();
    scene.hovered = span;
    canvas.classList.toggle('pointing', span !== undefined);
    const words = pin ? [`Finding ${pin.index + 1}`, scene.run.content.findings[pin.index].headline] :
        span === undefined ? this.describePlace(x, y) : this.describeSpan(span);
    tooltip.hidden = !words;
    if (!words) return;
    fill(tooltip, h('strong', '', words[0]), ' ', prose(words[1]));
    const left = Math.max(0, Math.min(x + 12, canvas.clientWidth - tooltip.offsetWidth));
    const top = y + 18 + tooltip.offsetHeight > canvas.clientHeight ? y - 34 : y + 18;
    tooltip.style.transform = `translate(${left}px, ${top}px)`;
  }

  private describeSpan(span: Span): [string, string] {
    const {run} = this.scene;
    const [begin, end] = run.extent(span);
    const call = kindOf(span) === Kind.Call ? ` · ${run.place(span)}` : '';
    return [run.title(span), duration(end - begin) + call];
  }

  private describePlace(x: number, y: number): [string, string]|undefined {
    const {layout, view, scroll} = this.scene;
    const level = y - rulerHeight + scroll;
    const track = y < rulerHeight ? undefined : layout.trackAt(level);
    if (track && x < view.left) return [track.name, track.note];
    if (!track?.counter || !contains(track.counter, level)) return undefined;
    const {data} = track.counter;
    const value = data.values[firstAbove(data.times, view.time(x)) - 1] ?? 0;
    return [counterText(data, value), data.unit === 'bytes' ? 'allocated' : 'in the queue'];
  }

  private scrollTo(lane: number): void {
    if (!this.scene.height) this.draw();  // which lays the lanes out
    const {top, height} = this.scene.layout.bands[lane];
    const {scroller} = this;
    const lowest = top + height + 12 - (scroller.clientHeight - rulerHeight);
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), top - 20);
  }

  draw(): void {
    const {scene, canvas, scroller} = this;
    const {clientWidth: width, clientHeight: height} = scroller;
    if (!width || !height) return;
    const ratio = devicePixelRatio;
    if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
      set(canvas, {width: Math.round(width * ratio), height: Math.round(height * ratio)});
      // In whole pixels, or the browser would blur it to fit.
      Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
      scene.layout.fit(height - rulerHeight);
      this.spacer.style.height = `${Math.max(0, scene.layout.height + rulerHeight - height)}px`;
    }
    scene.view.left = width < 560 ? 96 : 168;
    scene.view.width = Math.max(1, width - scene.view.left);
    scene.scroll = Math.round(scroller.scrollTop);
    scene.height = height - rulerHeight;
    this.pen.context.setTransform(ratio, 0, 0, ratio, 0, 0);
    paint(this.pen, scene);
    this.onDraw();
  }
}
