// The spans of each row of the timeline, sorted, with their levels of detail.

import {Levels} from './levels';
import {Kind, kindOf, Role, rowOf, Run, Span, spanOf} from './run';

/** Its spans do not overlap: where the run's do, the later one is cut short. */
export class Lane {
  readonly begins: Float64Array;
  readonly ends: Float64Array;
  /** The time that is taken up before each span, and after the last. */
  readonly busyBefore: Float64Array;
  readonly levels: Levels;

  constructor(run: Run, readonly role: Role, readonly spans: Uint32Array) {
    const size = spans.length;
    const timeOf = beginning(run, role);
    if (!isSorted(spans, timeOf)) {
      spans.set(Array.from(spans).sort((a, b) => timeOf(a as Span) - timeOf(b as Span)));
    }
    this.begins = new Float64Array(size);
    this.ends = new Float64Array(size);
    this.busyBefore = new Float64Array(size + 1);
    const busy = new Float32Array(size);
    const begins = run.tables.map((table) => table.begin);
    const durations = run.tables.map((table) => table.duration);
    let free = -Infinity;
    for (let i = 0; i < size; i++) {
      const span = spans[i] as Span;
      const kind = kindOf(span), row = rowOf(span);
      const begin = Math.max(timeOf(span), free);
      free = Math.max(begin, begins[kind][row] + (role === Role.Wait ? 0 : durations[kind][row]));
      this.begins[i] = begin;
      this.ends[i] = free;
      busy[i] = kind === Kind.Mark && run.marks.merged[row] ? run.marks.busy[row] : free - begin;
      this.busyBefore[i + 1] = this.busyBefore[i] + busy[i];
    }
    this.levels = new Levels(this.begins, this.ends, busy);
  }

  span(index: number): Span {
    return this.spans[index] as Span;
  }
}

function beginning(run: Run, role: Role): (span: Span) => number {
  const columns = run.tables.map((table) => role === Role.Wait ? run.commands.queued : table.begin);
  return (span) => columns[kindOf(span)][rowOf(span)];
}

function isSorted(spans: Uint32Array, timeOf: (span: Span) => number): boolean {
  for (let i = 1; i < spans.length; i++) {
    if (timeOf(spans[i] as Span) < timeOf(spans[i - 1] as Span)) return false;
  }
  return true;
}

export function buildLanes(run: Run): Lane[] {
  const sources: Array<[Kind, Float64Array]> = run.tables.map((table, kind) => [kind, table.lane]);
  sources.push([Kind.Command, run.commands.waitLane]);
  const filled = new Uint32Array(run.lanes.role.length);
  for (const [, lanes] of sources) {
    for (let row = 0; row < lanes.length; row++) {
      if (lanes[row] >= 0) filled[lanes[row]]++;
    }
  }
  const members = Array.from(filled, (size) => new Uint32Array(size));
  filled.fill(0);
  for (const [kind, lanes] of sources) {
    for (let row = 0; row < lanes.length; row++) {
      const lane = lanes[row];
      if (lane >= 0) members[lane][filled[lane]++] = spanOf(kind, row);
    }
  }
  return members.map((spans, lane) => new Lane(run, run.lanes.role[lane], spans));
}

export class Counter {
  readonly track: number;
  readonly unit: string;
  readonly estimated: boolean;
  readonly times: Float64Array;
  readonly values: Float64Array;
  readonly levels: Levels;
  readonly peak: number;

  constructor(run: Run, row: number) {
    const {track, unit, estimated, first} = run.counters;
    this.track = track[row];
    this.unit = run.text(unit[row]);
    this.estimated = estimated[row] > 0;
    this.times = run.steps.time.subarray(first[row], first[row + 1]);
    this.values = run.steps.value.subarray(first[row], first[row + 1]);
    this.levels = new Levels(this.times, this.times, this.values);
    this.peak = this.values[this.levels.finest.largest(0, this.values.length)];
  }
}
