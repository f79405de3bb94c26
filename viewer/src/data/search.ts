// Finds spans by name, kernel, object, call site or error.

import {Lane} from './lanes';
import {Kind, kindOf, Role, rowOf, Run, Span} from './run';

export class Search {
  /** The timeline's lanes, with their matches alone. */
  readonly lanes: Lane[];
  readonly count: number;
  private inOrder?: Span[];

  /** A query in quotes must be a whole name. */
  constructor(private readonly run: Run, lanes: Lane[], query: string) {
    const matches = spanTest(run, textTest(run, query));
    this.lanes = lanes.map(
        (lane) => new Lane(run, lane.role, lane.spans.filter((span) => matches(span as Span))));
    this.count = this.counted().reduce((sum, lane) => sum + lane.spans.length, 0);
  }

  /** In order of time. */
  match(index: number): Span {
    this.inOrder ??= this.counted()
                         .flatMap((lane) => Array.from(lane.spans) as Span[])
                         .sort((a, b) => this.run.begin(a) - this.run.begin(b));
    return this.inOrder[index];
  }

  // A command is in two lanes.
  private counted(): Lane[] {
    return this.lanes.filter((lane) => lane.role !== Role.Wait);
  }
}

function textTest(run: Run, query: string): (text: number) => boolean {
  const whole = /^"(.*)"$/s.exec(query)?.[1];
  const wanted = query.toLowerCase();
  const test = (text: string) =>
      whole === undefined ? text.toLowerCase().includes(wanted) : text === whole;
  const known = new Int8Array(run.pack.stringCount);
  return (text) => (known[text] ||= text && test(run.text(text)) ? 1 : -1) > 0;
}

function spanTest(run: Run, has: (text: number) => boolean): (span: Span) => boolean {
  const names = run.tables.map((table) => table.name);
  const {subject, outcome, site} = run.calls;
  const {work} = run.commands;
  const places = run.sites.name;
  return (span) => {
    const kind = kindOf(span), row = rowOf(span);
    if (has(names[kind][row])) return true;
    if (kind === Kind.Command) return has(work[row]);
    return kind === Kind.Call && (has(subject[row]) || has(outcome[row]) || has(places[site[row]]));
  };
}
