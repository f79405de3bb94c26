// The page's frame, and the addresses of its views.

import type {Run} from './data/run';
import {button, Child, fill, h, set} from './dom';
import {capitalized} from './format';
import {toggleTheme} from './theme';
import {checkedKernelsView} from './views/coverage';
import {jobView} from './views/job';
import type {Links} from './views/links';
import {Overview} from './views/overview';
import {profileView} from './views/profile';
import {callsView, kernelsView, systemView, timeView} from './views/tables';

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;  // typed by hand
  }
}

export class App {
  private readonly links: Links = {
    showSpan: (span) => this.toTimeline().timeline.reveal(span),
    showMatches: (name) => {
      const {timeline, search} = this.toTimeline();
      timeline.scene.view.reset();
      search.find(`"${name}"`);
      timeline.redraw();
    },
    showTime: (begin, end) => {
      const {timeline} = this.toTimeline();
      timeline.scene.view.frame(begin, end);
      timeline.scene.ruler = [begin, end];
      timeline.redraw();
    },
  };
  private readonly overview: Overview;
  private readonly sheet = h('div', 'sheet');
  private readonly main: HTMLElement;
  private readonly tabs: HTMLAnchorElement[];
  private readonly sheets = new Map<string, (argument: string) => Child>([
    ['kernels', (name) => kernelsView(this.run, this.links, name)],
    ['calls', () => callsView(this.run.content, this.links)],
    ['devices', () => timeView(this.run.content, this.links)],
    ['system', () => systemView(this.run.content)],
  ]);

  constructor(private readonly run: Run) {
    const [outcome, ...rest] = run.content.headline.split(' · ');
    document.title = `clwhy: ${outcome}`;
    this.overview = new Overview(run, this.links);
    const {job, coverage, sourceProfiles} = run.content;
    if (coverage) {
      this.sheets.set('kernels', (name) => checkedKernelsView(run, coverage, name));
      for (const aboutTime of ['calls', 'devices']) this.sheets.delete(aboutTime);
    }
    if (job) this.sheets.set('ranks', () => jobView(job));
    if (sourceProfiles.length) this.sheets.set('profile', () => sourceProfiles.map(profileView));
    this.tabs = ['overview', ...(run.content.calls.length || job ? this.sheets.keys() : ['system'])].map(
        (name) => h('a', {href: `#${name}`}, capitalized(name)));
    this.main = h('main', '', this.overview.element, this.sheet);
    const theme = button({'class': 'theme', 'aria-label': 'Switch between light and dark'}, toggleTheme, h('i'));
    fill(document.body,
         h('header', '', h('span', 'brand', 'cl', h('b', '', 'why')),
           h('h1', {title: run.content.headline}, outcome, ' ', h('span', 'muted', rest.join(' · '))),
           h('nav', {'aria-label': 'Views'}, this.tabs), theme),
         this.main);
    addEventListener('hashchange', () => this.route());
    if (job && !location.hash) history.replaceState(null, '', '#ranks');
    if (sourceProfiles.length && !location.hash) history.replaceState(null, '', '#profile');
    this.route();
  }

  private route(): void {
    const [name, argument = ''] = location.hash.slice(1).split('/');
    const view = this.sheets.get(name);
    const tab = view ? `#${name}` : '#overview';
    for (const link of this.tabs) set(link, {'aria-current': link.hash === tab});
    this.overview.element.hidden = Boolean(view);
    this.sheet.hidden = !view;
    if (view) this.showSheet(view(decoded(argument)));
    if (name === 'finding') this.overview.showFinding(Number(argument) - 1, 0);
    this.overview.timeline.draw();  // so that it knows its size
  }

  /** Going from one kernel to the next keeps the list as it was sorted and scrolled. */
  private showSheet(content: Child): void {
    const list = this.sheet.querySelector('.kernel-list');
    const made = h('div', '', content);
    if (!list || !made.querySelector('.kernel-list')) {
      fill(this.sheet, [...made.children]);
      this.main.scrollTop = 0;
      return;
    }
    const current = made.querySelector<HTMLAnchorElement>('a[aria-current=true]')?.hash ?? location.hash;
    for (const link of list.querySelectorAll('a')) set(link, {'aria-current': link.hash === current});
    while (list.nextSibling) list.nextSibling.remove();
    list.after(...[...made.children].slice(1));
  }

  private toTimeline(): Overview {
    if (this.overview.element.hidden) {
      history.pushState(null, '', '#overview');
      this.route();
    }
    this.overview.timeline.canvas.focus();
    return this.overview;
  }
}
