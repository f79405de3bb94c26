// What `clwhy profile` found inside one kernel.

import type {AccessFigures, Advice, AnnotatedFile, SourceLine, SourceProfile} from '../data/content';
import {button, card, Child, h, paragraphs, prose} from '../dom';
import {bytes, count, percent} from '../format';
import {accessPicture} from '../widgets/access';
import {rooflineChart} from '../widgets/roofline';
import {advice as adviceBox} from './findings';

const columns = ['Line', 'Time (estimated)', 'Executions', 'Loaded', 'Stored', 'Local', 'Operations', 'Source'];
// Lines with less of the time start with their accesses folded.
const hotShare = 0.1;

function accessView(profile: SourceProfile, access: AccessFigures): Child {
  return h('div', access.remarkable ? 'access remarkable' : 'access',
           h('p', '', h('code', '', access.expression), ` ${access.space} ${access.kind}`,
             access.summary && [': ', prose(access.summary)]),
           accessPicture(access, profile));
}

function lineRows(profile: SourceProfile, line: SourceLine, rows: Map<number, HTMLElement>): Child {
  const figure = (value: number, show: (value: number) => string, title?: string) =>
      h('td', {class: 'figure', title}, value > 0 && show(value));
  const hasMore = line.accesses.length + line.branches.length > 0;
  const more = h('tr', 'more', h('td', {colspan: columns.length},
                                 line.branches.map((words) => h('p', '', words)),
                                 line.accesses.map((access) => accessView(profile, access))));
  more.hidden = line.share < hotShare;
  const toggle = button({'class': 'link', 'aria-expanded': !more.hidden, 'title': 'Accesses and branches'}, () => {
    more.hidden = !more.hidden;
    toggle.setAttribute('aria-expanded', String(!more.hidden));
  }, String(line.number));
  const row = h('tr', '',
                h('td', 'figure', hasMore ? toggle : String(line.number)),
                h('td', {class: 'figure share', style: `--share:${100 * line.share}%`},
                  line.share >= 0.0005 && percent(line.share)),
                h('td', 'figure', line.code && count(line.executions)),
                figure(line.loaded, bytes), figure(line.stored, bytes), figure(line.local, bytes),
                figure(line.operations, count, line.byType),
                h('td', 'code', line.text));
  rows.set(line.number, row);
  return [row, hasMore && more];
}

function fileView(profile: SourceProfile, file: AnnotatedFile, rows: Map<number, HTMLElement>): Child {
  return card(h('code', '', file.name),
              h('div', {'class': 'annotated', 'tabindex': 0, 'role': 'group', 'aria-label': 'Annotated source'},
                h('table', '', h('thead', '', h('tr', '', columns.map((title) => h('th', '', title)))),
                  h('tbody', '', file.lines.map((line) => lineRows(profile, line, rows))))));
}

function adviceView(advice: Advice, index: number, show: () => void): Child {
  return h('div', 'suggestion',
           h('p', '', h('strong', '', `${index + 1}. `, prose(advice.headline)), ' ', button('link', show, advice.place)),
           h('p', 'muted', advice.rule), paragraphs(advice.explanation),
           adviceBox('Fix', advice.remedy), adviceBox('Gain', advice.gain));
}

export function profileView(profile: SourceProfile): Child {
  const rows = new Map(profile.files.map((file) => [file.name, new Map<number, HTMLElement>()]));
  const files = profile.files.map((file) => fileView(profile, file, rows.get(file.name)!));
  const rowOf = (advice: Advice) => rows.get(advice.file)?.get(advice.line);
  for (const advice of profile.advice) rowOf(advice)?.classList.add('blamed');
  const chart = profile.roofline ? rooflineChart(profile.roofline) : undefined;
  return [
    card(h('code', 'kernel', profile.kernel),
         profile.about.map((words) => h('p', 'muted', prose(words))),
         h('div', 'verdict', paragraphs(profile.verdict)),
         profile.advice.map((advice, i) => adviceView(advice, i, () => rowOf(advice)?.scrollIntoView({block: 'center'}))),
         profile.notes.map((note) => h('p', 'muted', prose(note)))),
    files,
    chart && card('Roofline', chart),
  ];
}
