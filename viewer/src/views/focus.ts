// What a finding points at on the timeline.

import type {Finding, Occurrence} from '../data/content';
import {present, Run, Span} from '../data/run';
import type {Highlight} from '../timeline/scene';
import {dependencyGraph, Edge} from '../widgets/graph';

const races = ['race', 'host-memory-race'];
/** The occurrences of these are the links of one chain. */
const chains = ['hang'];

export function occurrencesToStep(finding: Finding): Occurrence[] {
  return chains.includes(finding.rule) ? finding.occurrences.slice(0, 1) : finding.occurrences;
}

function linksOf(finding: Finding, index: number): Occurrence[] {
  return chains.includes(finding.rule) ? finding.occurrences.slice(0, 12) :
                                         finding.occurrences.slice(index, index + 1);
}

/** The call comes first. */
export function highlightsOf(run: Run, finding: Finding, number: number, index: number): Highlight[] {
  const race = races.includes(finding.rule);
  const highlights = new Map<Span, string>();
  const add = (span: Span|undefined, caption: string) => {
    if (span !== undefined && !highlights.get(span)) highlights.set(span, caption);
  };
  linksOf(finding, index).forEach(({call, command, other}, link) => {
    if (!link) add(run.call(call), `finding ${number}`);
    add(run.command(other), race ? 'races' : 'waited for');
    add(run.command(command), race ? 'races' : '');
  });
  return [...highlights].map(([span, caption]) => ({span, caption}));
}

/** For a race, a hang or a missing flush; otherwise undefined. */
export function graphOf(run: Run, finding: Finding, index: number, pick: (span: Span) => void):
    HTMLElement|undefined {
  const race = races.includes(finding.rule);
  if (!race && !chains.includes(finding.rule) && finding.rule !== 'unflushed-dependency') return undefined;
  const edges: Edge[] = [];
  const join = (from: Span|undefined, to: Span|undefined, kind: Edge['kind']) => {
    const known = edges.some((edge) => edge.from === from && edge.to === to);
    if (from !== undefined && to !== undefined && from !== to && !known) edges.push({from, to, kind});
  };
  linksOf(finding, index).forEach((link, i) => {
    const command = run.command(link.command), other = run.command(link.other);
    if (!i && chains.includes(finding.rule)) join(command ?? other, run.call(link.call), 'blocks');
    join(other, command, race ? 'unordered' : 'blocks');
  });
  return dependencyGraph(run, present(edges.flatMap(({from, to}) => [from, to])), edges, pick);
}
