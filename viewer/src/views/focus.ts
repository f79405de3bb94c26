// What a finding points at on the timeline.

import type {Finding, Occurrence} from '../data/content';
import {present, Run, Span} from '../data/run';
import {count} from '../format';
import type {Highlight, Pin} from '../timeline/scene';
import {dependencyGraph, Edge} from '../widgets/graph';

export function occurrencesToStep(finding: Finding): Occurrence[] {
  return finding.relation === 'chain' ? finding.occurrences.slice(0, 1) : finding.occurrences;
}

function linksOf(finding: Finding, index: number): Occurrence[] {
  return finding.relation === 'chain' ? finding.occurrences.slice(0, 12) :
                                      finding.occurrences.slice(index, index + 1);
}

function captionOfOther({relation}: Finding): string {
  return relation === 'races' ? 'races' : relation === 'idle-after' ? 'idle after this' : 'waited for';
}

/** `last`, and those before it on its queue that also ran during the call. */
function waitedFor(run: Run, call: Span, last: Span): Highlight {
  let since = last, commands = 1;
  for (let earlier = run.previous(last); earlier !== undefined; earlier = run.previous(earlier)) {
    if (run.end(earlier) <= run.begin(call) || run.lane(earlier) !== run.lane(last)) break;
    since = earlier;
    commands++;
  }
  return {span: last, since, caption: commands > 1 ? `waited for these ${count(commands)}` : 'waited for'};
}

/** The call comes first. */
export function highlightsOf(run: Run, finding: Finding, number: number, index: number): Highlight[] {
  const highlights = new Map<Span, Highlight>();
  const add = (span: Span|undefined, caption: string, waiting = false) => {
    if (span !== undefined && !highlights.get(span)?.caption) highlights.set(span, {span, caption, waiting});
  };
  linksOf(finding, index).forEach(({call, command, other, late, stalled}, link) => {
    if (!link) add(run.call(call), `finding ${number}`);
    add(run.command(other), captionOfOther(finding));
    // A stalled call's own command is not to blame, however long it runs.
    const blocked = run.call(call), last = run.command(other);
    if (stalled && blocked !== undefined && last !== undefined) {
      highlights.set(last, waitedFor(run, blocked, last));
      return;
    }
    add(run.command(command), finding.relation === 'races' ? 'races' : late ? 'held up' : '', late);
  });
  return [...highlights.values()];
}

/** At the main occurrence of each finding that matters. */
export function pinsOf(run: Run): Pin[] {
  return run.content.findings.flatMap(({minor, severity, occurrences}, index) => {
    const span = minor || !occurrences.length ? undefined : run.call(occurrences[0].call);
    return span === undefined ? [] : {span, index, severity};
  });
}

/** For a race, a hang or a missing flush; otherwise undefined. */
export function graphOf(run: Run, finding: Finding, index: number, pick: (span: Span) => void):
    HTMLElement|undefined {
  const race = finding.relation === 'races';
  if (!race && finding.relation !== 'chain' && finding.relation !== 'depends-on') return undefined;
  const edges: Edge[] = [];
  const join = (from: Span|undefined, to: Span|undefined, kind: Edge['kind']) => {
    const known = edges.some((edge) => edge.from === from && edge.to === to);
    if (from !== undefined && to !== undefined && from !== to && !known) edges.push({from, to, kind});
  };
  linksOf(finding, index).forEach((link, i) => {
    const command = run.command(link.command), other = run.command(link.other);
    if (!i && finding.relation === 'chain') join(command ?? other, run.call(link.call), 'blocks');
    join(other, command, race ? 'unordered' : 'blocks');
  });
  return dependencyGraph(run, present(edges.flatMap(({from, to}) => [from, to])), edges, pick);
}
