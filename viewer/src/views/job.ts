// The ranks of a job, side by side.

import type {Job, JobFinding, Rank} from '../data/content';
import {card, Child, h, paragraphs, prose} from '../dom';
import {duration} from '../format';
import {partsBar} from '../widgets/parts';
import {figure, table} from '../widgets/table';
import {advice, severityBadge} from './findings';

export function jobNotice({ranks, drawn, slowest}: Job): HTMLElement {
  const why = drawn === slowest ? 'the slowest' : 'which has the worst error';
  return h('p', 'notice', h('strong', '', `This is ${ranks[drawn].name}, ${why}. `),
           h('a', {href: '#ranks'}, `Compare all ${ranks.length} ranks`), '.');
}

function mergedFinding(job: Job, finding: JobFinding): Child {
  const worst = job.ranks[finding.worst].name;
  const where = finding.ranks === worst ? worst : `${finding.ranks}; worst in ${worst}`;
  return h('details', 'merged',
           h('summary', '', h('span', 'headline', prose(finding.headline)),
             h('span', 'tags', severityBadge(finding), h('code', '', finding.place), h('span', '', where))),
           h('div', 'body', paragraphs(finding.explanation), advice('Fix', finding.remedy)));
}

export function jobView(job: Job): Child {
  const drawn = job.ranks[job.drawn];
  const longest = job.ranks.reduce((most, rank) => Math.max(most, rank.wall), 1);
  const ranks = table<Rank>(job.ranks, [
    {
      title: 'Rank',
      value: (rank) => rank.name,
      show: (rank) => rank === drawn ? h('a', {href: '#overview'}, rank.name) : rank.name,
    },
    {title: 'Host', value: (rank) => rank.host},
    figure('Launches', (rank) => rank.launches),
    figure('Device', (rank) => rank.device, duration),
    figure('In calls', (rank) => rank.calls, duration),
    figure('Wall', (rank) => rank.wall, duration),
    {
      title: 'Where the time went',
      value: (rank) => rank.parts[0]?.label ?? '',
      show: (rank) => h('div', {style: `width:${rank.wall / longest * 100}%`}, partsBar(rank.parts)),
      style: 'chart',
    },
    {title: 'Trace', value: (rank) => rank.trace},
  ]);
  return [
    job.troubles.map((trouble) => h('p', 'notice', prose(trouble))),
    card(job.headline, h('p', 'verdict', prose(job.balance)),
         h('p', 'muted', 'The other views show ', h('a', {href: '#overview'}, drawn.name),
           '. For another rank, give its trace alone to ', h('code', '', 'clwhy report --html'), '.')),
    card('Findings in all ranks', job.findings.map((finding) => mergedFinding(job, finding)),
         job.suppressed && h('p', 'hint', job.suppressed),
         !job.findings.length &&
             h('p', 'hint', `No ${job.suppressed ? 'other ' : ''}findings that matter, in any rank.`)),
    card('Ranks', ranks),
  ];
}
