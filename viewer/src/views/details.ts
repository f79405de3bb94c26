// The pane that describes the selected span.

import type {Part} from '../data/content';
import {rowsOf} from '../data/levels';
import {Kind, kindOf, present, rowOf, Run, Span, Timing} from '../data/run';
import {button, Child, facts, fill, h, prose} from '../dom';
import {bandwidth, bytes, capitalized, count, duration, instant} from '../format';
import {dependencyGraph} from '../widgets/graph';
import {sourceView} from '../widgets/source';
import {waterfall} from '../widgets/waterfall';
import {kernelAddress, Links} from './links';

type Row = [string, Child];

export function block(title: string, content: Child, style = ''): Child {
  return content && h('section', style, h('h4', '', title), content);
}

export class Details {
  readonly element = h('section', {'class': 'details', 'aria-label': 'Details', 'tabindex': 0});

  constructor(private readonly run: Run, private readonly links: Links) {
    this.show(undefined);
  }

  /** `lead` goes before the span's own details. */
  show(span: Span|undefined, lead?: Child): void {
    this.element.scrollTop = 0;
    if (span === undefined) {
      fill(this.element, h('p', 'hint', 'Click a span to see its arguments, call site and source.'));
      return;
    }
    const {run} = this;
    const [begin, end] = run.extent(span);
    const timing = kindOf(span) === Kind.Command ? run.timing(span) : Timing.Stages;
    const when = timing > Timing.Unfinished &&
        `${timing === Timing.Estimated ? 'about ' : ''}${duration(end - begin)}, from ${instant(begin, begin / 1e5)}`;
    const body = [this.call, this.command, this.mark, this.step][kindOf(span)].call(this, span);
    fill(this.element, h('h3', {'aria-live': 'polite'}, run.title(span), ' ', h('span', 'muted', when)),
         h('div', 'blocks', lead, body));
  }

  private link(span: Span|undefined): Child {
    return span !== undefined && button('link', () => this.links.showSpan(span), this.run.name(span));
  }

  private named(table: Record<'name'|'value', Float64Array>, rows: number[]): Row[] {
    return rows.map((row) => [this.run.text(table.name[row]), prose(this.run.text(table.value[row]))]);
  }

  /** At most a dozen. */
  private list(spans: Span[]): Child {
    return [
      spans.slice(0, 12).map((span, i) => [i > 0 && ', ', this.link(span)]),
      spans.length > 12 && ` and ${count(spans.length - 12)} more`,
    ];
  }

  private call(span: Span): Child {
    const {run} = this;
    const {calls, notes, sites} = run;
    const row = rowOf(span);
    const command = run.commandOf(span);
    const stack = run.text(sites.stack[calls.site[row]]);
    const noted = this.named(notes, rowsOf(notes.call, calls.id[row]));
    // A parameter's name is in lower case, and the evidence's are not.
    const parameters = noted.filter(([name]) => name !== capitalized(name));
    return [
      block(`Call ${count(calls.id[row] + 1)}`, facts([
        ['Site', h('code', '', run.place(span))],
        ['Made by', run.text(calls.owner[row])],
        ['Result', run.text(calls.outcome[row]) || 'CL_SUCCESS'],
        ['Object', command === undefined && prose(run.text(calls.subject[row]))],
        [run.text(calls.outcome[row]) ? 'Command' : 'Enqueued', this.link(command)],
        ['Saw finish', this.list(run.completedBy(span).filter((each) => each !== command).reverse())],
        ...noted.filter((entry) => !parameters.includes(entry)),
      ])),
      command !== undefined && this.launchArguments(command),
      command !== undefined && this.source(command),
      block('Arguments of the call', parameters.length > 0 && facts(parameters)),
      block('Call stack', stack && h('pre', 'stack', stack), 'wide'),
    ];
  }

  private command(span: Span): Child {
    const {run} = this;
    const {commands} = run;
    const row = rowOf(span);
    const call = run.callOf(span);
    const launch = commands.function[row] >= 0;
    const size = commands.bytes[row];
    const timed = run.timing(span) > Timing.Estimated;
    return [
      block(`Command ${count(commands.id[row] + 1)}`, facts([
        ['Kernel', launch && h('a', {href: kernelAddress(run.name(span))}, run.name(span))],
        [launch ? 'Work' : 'What', prose(run.text(commands.work[row]))],
        ['Size', size > 0 && bytes(size)],
        ['Rate', timed && bandwidth(size, commands.duration[row])],
        ['On', run.text(commands.owner[row])],
        ['Made by', call !== undefined && [this.link(call), ' at ', h('code', '', run.place(call))]],
        ['Wait list', this.list(run.waitList(span))],
        ['Seen done by', this.link(run.call(commands.completedBy[row]))],
      ])),
      block('Stages', this.stages(span), 'stages'),
      this.launchArguments(span),
      this.source(span),
      block('Dependencies', dependencyGraph(run, [span], [], this.links.showSpan), 'fitted'),
    ];
  }

  private stages(command: Span): Child {
    const {queued, toSubmit, begin, duration: lengths} = this.run.commands;
    const row = rowOf(command);
    const running: Part = {key: 'run', label: 'running', ns: lengths[row]};
    const waited = begin[row] - queued[row];
    switch (this.run.timing(command)) {
      case Timing.None: return undefined;
      case Timing.Unfinished: return h('p', '', 'Nothing in the trace shows that it finished.');
      case Timing.Estimated:
        return h('p', '', 'It has no usable time stamps. Its place is estimated from the calls around it.');
      case Timing.RunOnly:
        return waterfall([{key: 'submit_to_start', label: 'waiting', ns: waited}, running]);
      case Timing.Stages:
        return waterfall([
          {key: 'queued_to_submit', label: 'queued', ns: toSubmit[row]},
          {key: 'submit_to_start', label: 'submitted', ns: waited - toSubmit[row]},
          running,
        ]);
    }
  }

  private launchArguments(command: Span): Child {
    const {run} = this;
    const rows = rowsOf(run.arguments.set, run.commands.arguments[rowOf(command)]);
    return block('Kernel arguments', rows.length > 0 && facts(this.named(run.arguments, rows)));
  }

  private source(command: Span): Child {
    const id = this.run.commands.function[rowOf(command)];
    return id >= 0 && block('Source', sourceView(this.run, id), 'wide');
  }

  private mark(span: Span): Child {
    const {marks, tracks, lanes} = this.run;
    const merged = marks.merged[rowOf(span)] > 0;
    return block(merged ? 'Merged to keep the page small' : 'Span', facts([
      ['On', this.run.text(tracks.name[lanes.track[marks.lane[rowOf(span)]]])],
      ['Busy for', merged && duration(marks.busy[rowOf(span)])],
      ['The longest', merged && this.run.name(span)],
    ]));
  }

  private step(span: Span): Child {
    const {run} = this;
    const {path} = run;
    const row = rowOf(span);
    const through = present([run.command(path.command[row]), run.call(path.call[row])]);
    return block('On the critical path', facts([
      ['On', run.text(path.owner[row])],
      ['Through', this.list(through)],
      ['Merged', path.merged[row] > 0 && 'from many short steps; this names the main one'],
      ['Estimated', path.estimated[row] > 0 && 'placed without time stamps from the device'],
    ]));
  }
}
