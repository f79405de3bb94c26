// The controls above the timeline, and the legend below it.

import {Search} from '../data/search';
import {button, facts, h, set} from '../dom';
import {count, duration} from '../format';
import {isShortcut} from './input';
import type {Timeline} from './timeline';

export class SearchBox {
  private readonly input = h('input', {
    'type': 'search',
    'placeholder': 'Search calls, kernels, files',
    'aria-label': 'Search the timeline',
    'spellcheck': false,
  });
  private readonly status = h('output', 'matches');
  readonly element = h('div', 'search', this.input, this.status);
  private query = '';
  private at = -1;

  constructor(private readonly timeline: Timeline) {
    const {input} = this;
    let pending = 0;
    input.addEventListener('input', () => {
      clearTimeout(pending);
      pending = setTimeout(() => this.update(), 120);
    });
    input.addEventListener('keydown', (event) => {
      if (event.key === 'Enter') this.next(event.shiftKey ? -1 : 1);
      if (event.key !== 'Escape') return;
      this.find('');
      timeline.canvas.focus();
    });
    document.addEventListener('keydown', (event) => {
      if (event.key !== '/' || !isShortcut(event) || !input.offsetParent) return;
      event.preventDefault();
      input.focus();
      input.select();
    });
  }

  find(query: string): void {
    this.input.value = query;
    this.update();
  }

  private update(): void {
    const {scene} = this.timeline;
    const query = this.input.value.trim();
    if (query === this.query) return;
    this.query = query;
    this.at = -1;
    scene.search = query ? new Search(scene.run, scene.layout.lanes, query) : undefined;
    this.status.value = scene.search ? count(scene.search.count, 'match', 'matches') : '';
    this.timeline.redraw();
  }

  private next(direction: number): void {
    this.update();
    const {search} = this.timeline.scene;
    if (!search?.count) return;
    this.at = (Math.max(this.at + direction, -1) + search.count) % search.count;
    this.status.value = `${count(this.at + 1)} of ${count(search.count)}`;
    this.timeline.reveal(search.match(this.at));
  }
}

function toggle(timeline: Timeline, option: 'showPath'|'showArrows', label: string): HTMLElement {
  const element = button({'aria-pressed': true}, () => {
    set(element, {'aria-pressed': timeline.scene[option] = !timeline.scene[option]});
    timeline.redraw();
  }, label);
  return element;
}

function keyHelp(): HTMLElement {
  const keys = facts([
    ['Wheel, W, S', 'zoom'],
    ['Drag, A, D', 'pan'],
    ['Arrow keys', 'move between spans'],
    ['F, double click', 'zoom to the selection'],
    ['Shift and drag', 'measure'],
    ['0', 'the whole run'],
    ['/', 'search; Enter goes to the next match'],
    ['N, P', 'next and previous finding'],
  ]);
  return h('details', 'keys', h('summary', '', 'Keys'), keys);
}

export function toolbar(timeline: Timeline, search: SearchBox): HTMLElement {
  const {view} = timeline.scene;
  const extent = h('span', 'extent');
  timeline.onDraw = () => {
    const text = `${duration(view.length)} in view`;
    if (extent.textContent !== text) extent.textContent = text;
    set(extent, {'data-begin': Math.round(view.begin), 'data-end': Math.round(view.end)});
  };
  const move = (label: string, face: string, action: () => void) =>
      button({'aria-label': label, 'title': label}, () => {
        action();
        timeline.redraw();
      }, face);
  return h(
      'div', 'toolbar', search.element, extent,
      h('div', 'group', move('Zoom out', '−', () => view.zoom(0.5)),
        move('Zoom in', '+', () => view.zoom(2)), move('Show the whole run', 'All', () => view.reset())),
      h('div', 'group', toggle(timeline, 'showArrows', 'Arrows'), toggle(timeline, 'showPath', 'Path')),
      keyHelp());
}

export function legend(): HTMLElement {
  const entries = [
    ['queued', 'queued'],
    ['submitted', 'submitted'],
    ['kernels', 'running'],
    ['estimated', 'not timed: estimated'],
    ['enqueue-arrow', 'enqueue'],
    ['wait-arrow', 'wait list'],
    ['path', 'critical path'],
  ];
  return h('ul', 'legend', entries.map(([key, label]) => h('li', '', h('i', `key ${key}`), label)));
}
