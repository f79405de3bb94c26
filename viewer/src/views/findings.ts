// The list of findings, of which one is open.

import type {Content, Finding} from '../data/content';
import {button, Child, disclosure, facts, fill, h, paragraphs, prose, set} from '../dom';
import {capitalized, count, duration} from '../format';
import {occurrencesToStep} from './focus';

const symbols = {error: '✕', warning: '▲', note: '●'};

export function severityBadge({severity}: Pick<Finding, 'severity'>): HTMLElement {
  return h('span', `badge ${severity}`, h('span', {'aria-hidden': true}, symbols[severity]), severity);
}

export function advice(title: string, text: string): Child {
  return text && h('div', `advice ${title.toLowerCase()}`, h('h4', '', title), paragraphs(capitalized(text)));
}

function evidence(finding: Finding): Child {
  const rows = Object.entries(finding.evidence).map(([key, value]): [string, Child] => {
    const label = key.replace(/_ns$/, '').replace(/_/g, ' ');
    if (typeof value === 'boolean') return [label, value ? 'yes' : 'no'];
    if (typeof value === 'number') return [label, key.endsWith('_ns') ? duration(value) : count(value)];
    return [label, [value ?? ''].flat().map((line) => h('div', '', prose(line)))];
  });
  return rows.length > 0 && disclosure('Evidence', facts(rows));
}

function withoutFindings({coverage, findings, suppressed}: Content): string {
  const none = suppressed ? 'No other findings' : 'No findings';
  if (coverage?.notChecked.length) return `${none} in what was checked, which is not all.`;
  if (findings.length) return `${none} that matter.`;
  return coverage || suppressed ? `${none}.` : 'No findings: no stalled call, mistake or wasteful pattern.';
}

export class Findings {
  readonly element: HTMLElement;
  private readonly items: HTMLElement[];
  private readonly minor: HTMLElement|false;
  /** The index of the open one. */
  current = -1;

  constructor(
      private readonly content: Content,
      private readonly onPick: (index: number, occurrence: number) => void) {
    const {findings} = content;
    this.items = findings.map((finding, index) => this.item(finding, index));
    const list = (minor: boolean) => this.items.filter((_, i) => findings[i].minor === minor);
    const [major, minor] = [list(false), list(true)];
    this.minor = minor.length > 0 &&
        disclosure(`${count(minor.length, 'finding')} too small to matter`, h('ol', '', minor));
    this.element = h('section', {'class': 'card findings', 'aria-label': 'Findings'},
                     h('h2', '', 'Findings ', h('span', 'muted', major.length > 1 && 'worst first')),
                     content.suppressed && h('p', 'hint', content.suppressed),
                     major.length ? h('ol', '', major) : h('p', 'hint', withoutFindings(content)), this.minor);
  }

  open(index: number): void {
    if (index === this.current) return;
    this.mark(this.current, false);
    this.mark(this.current = index, true);
    if (this.minor && this.content.findings[index].minor) set(this.minor, {open: ''});
  }

  scrollToOpen(): void {
    if (this.element.scrollHeight > this.element.clientHeight) {
      this.items[this.current].scrollIntoView({block: 'nearest'});
    }
  }

  private mark(index: number, open: boolean): void {
    if (index < 0) return;
    const [head, body] = this.items[index].children;
    this.items[index].classList.toggle('open', open);
    set(head, {'aria-expanded': open});
    fill(body, open && this.body(this.content.findings[index], index));
  }

  private item(finding: Finding, index: number): HTMLElement {
    const times = finding.count > 1 &&
        count(finding.count, 'time') + (finding.cost_ns ? `, ${duration(finding.cost_ns)}` : '');
    const head = button(
        {'class': 'head', 'aria-expanded': false}, () => this.onPick(index, 0),
        h('span', 'rank', String(index + 1)), h('span', 'headline', prose(finding.headline)),
        h('span', 'tags', severityBadge(finding),
          [finding.kernelPlace, finding.place].map((place) => place && h('code', '', place)),
          times && h('span', '', times)));
    return h('li', `finding ${finding.severity}`, head, h('div', 'body'));
  }

  private body(finding: Finding, index: number): Child {
    return [
      paragraphs(finding.explanation),
      advice('Fix', finding.remedy),
      advice('Gain', finding.gain),
      this.stepper(finding, index),
      evidence(finding),
      disclosure(`About ${finding.rule} (${finding.confidence} here)`, paragraphs(finding.background)),
    ];
  }

  private stepper(finding: Finding, index: number): Child {
    const listed = occurrencesToStep(finding);
    if (listed.length < 2) return undefined;
    const status = h('output');
    let at = 0;
    const describe = () => {
      const of = finding.count > listed.length ? `the worst ${listed.length}` : listed.length;
      status.value = `${at + 1} of ${of}${listed[at].cost ? `: ${duration(listed[at].cost)}` : ''}`;
    };
    const step = (label: string, face: string, by: number) => button({'aria-label': label}, () => {
      at = (at + by + listed.length) % listed.length;
      describe();
      this.onPick(index, at);
    }, face);
    describe();
    return h('div', 'stepper',
             h('div', 'group', step('Previous occurrence', '‹', -1), step('Next occurrence', '›', 1)), status);
  }
}
