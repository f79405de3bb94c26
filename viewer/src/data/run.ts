// The tables of src/report/html/timeline.cpp, and the spans that their rows stand for.

import type {Content} from './content';
import {rowsOf} from './levels';
import type {Column, Pack} from './pack';

export enum Role { Path, Range, Callback, Call, Recorder, Run, Wait }
export enum Timing { None, Unfinished, Estimated, RunOnly, Stages }
export enum Kind { Call, Command, Mark, Step }

/** A row of one of the four tables of spans, as one number. */
export type Span = number&{readonly brand: 'span'};
export const spanOf = (kind: Kind, row: number): Span => (row * 4 + kind) as Span;
export const kindOf = (span: Span): Kind => span & 3;
export const rowOf = (span: Span): number => span >>> 2;

type Shared = 'begin'|'duration'|'name'|'style'|'lane';
export type SpanTable = Record<Shared, Column>;

export class Run {
  readonly content: Content;
  readonly tracks;
  readonly lanes;
  readonly counters;
  readonly steps;
  readonly calls;
  readonly commands;
  readonly marks;
  readonly path;
  readonly waits;
  readonly notes;
  readonly arguments;
  readonly sites;
  readonly functions;
  /** By Kind. */
  readonly tables: SpanTable[];

  constructor(readonly pack: Pack) {
    this.content = pack.json as Content;
    this.tracks = pack.table('tracks');
    this.lanes = pack.table('lanes');
    this.counters = pack.table('counters');
    this.steps = pack.table('steps');
    this.calls = pack.table('calls');
    this.commands = pack.table('commands');
    this.marks = pack.table('marks');
    this.path = pack.table('path');
    this.waits = pack.table('waits');
    this.notes = pack.table('notes');
    this.arguments = pack.table('arguments');
    this.sites = pack.table('sites');
    this.functions = pack.table('functions');
    this.tables = [this.calls, this.commands, this.marks, this.path];
  }

  text(index: number): string {
    return this.pack.string(index);
  }

  field(span: Span, column: Shared): number {
    return this.tables[kindOf(span)][column][rowOf(span)];
  }

  name(span: Span): string {
    return this.text(this.field(span, 'name'));
  }

  /** With the kernel that a call enqueued, or that the critical path runs through. */
  title(span: Span): string {
    return this.labels(span)[0];
  }

  /** The title, then ever shorter ones for where there is no room. */
  labels(span: Span): string[] {
    const kind = kindOf(span), name = this.name(span);
    if (kind === Kind.Mark && this.marks.merged[rowOf(span)] > 1) {
      return [`${this.marks.merged[rowOf(span)].toLocaleString('en')} merged spans`];
    }
    const onPath = kind === Kind.Step && !this.path.merged[rowOf(span)];
    const command = kind === Kind.Call ? this.commandOf(span) :
        onPath ? this.command(this.path.command[rowOf(span)]) : undefined;
    const kernel = command !== undefined && this.commands.function[rowOf(command)] >= 0 && this.name(command);
    if (!kernel) return kind === Kind.Call ? [name, name.replace(/^clEnqueue/, '')] : [name];
    if (kind === Kind.Call) return [`${name} · ${kernel}`, `enqueue ${kernel}`];
    return this.text(this.field(span, 'style')) === 'kernels' ? [kernel] : [`${name} · ${kernel}`, name];
  }

  begin(span: Span): number {
    return this.field(span, 'begin');
  }

  end(span: Span): number {
    return this.begin(span) + this.field(span, 'duration');
  }

  /** The lane that shows it: for a command that never ran, that of its wait. -1 for none. */
  lane(span: Span): number {
    const lane = this.field(span, 'lane');
    return lane < 0 ? this.commands.waitLane[rowOf(span)] : lane;
  }

  /** When it can be seen; for a command that never ran, that is its wait. */
  extent(span: Span): [number, number] {
    const waits = kindOf(span) === Kind.Command && this.timing(span) === Timing.Unfinished;
    return [waits ? this.commands.queued[rowOf(span)] : this.begin(span), this.end(span)];
  }

  place(call: Span): string {
    return this.text(this.sites.name[this.calls.site[rowOf(call)]]);
  }

  timing(command: Span): Timing {
    return this.commands.timing[rowOf(command)];
  }

  /** The commands that this call was the first to see finished. */
  completedBy(call: Span): Span[] {
    const id = this.calls.id[rowOf(call)], {completedBy} = this.commands;
    const found = [];
    for (let row = -1; (row = completedBy.indexOf(id, row + 1)) >= 0;) found.push(spanOf(Kind.Command, row));
    return found;
  }

  // Each of these is undefined for none, and for one that a large page has merged.
  call(id: number): Span|undefined {
    return rowsOf(this.calls.id, id).map((row) => spanOf(Kind.Call, row))[0];
  }

  command(id: number): Span|undefined {
    return rowsOf(this.commands.id, id).map((row) => spanOf(Kind.Command, row))[0];
  }

  callOf(command: Span): Span|undefined {
    return this.call(this.commands.call[rowOf(command)]);
  }

  commandOf(call: Span): Span|undefined {
    this.enqueued ??= this.listEnqueued();
    const row = this.enqueued[rowOf(call)];
    return row < 0 ? undefined : spanOf(Kind.Command, row);
  }

  previous(command: Span): Span|undefined {
    return this.command(this.commands.previous[rowOf(command)]);
  }

  waitList(command: Span): Span[] {
    const entries = rowsOf(this.waits.command, this.commands.id[rowOf(command)]);
    return present(entries.map((entry) => this.command(this.waits.on[entry])));
  }

  /** A command of no queue, such as a user event, is seen through the call that made it. */
  shown(span: Span): Span|undefined {
    return this.lane(span) < 0 ? this.callOf(span) : span;
  }

  private enqueued?: Int32Array;

  private listEnqueued(): Int32Array {
    const ids = this.calls.id;
    const rows = new Int32Array(ids.length).fill(-1);
    let at = 0;
    this.commands.call.forEach((id, command) => {
      if (id < 0) return;
      while (at > 0 && ids[at] > id) at--;
      while (at < ids.length - 1 && ids[at] < id) at++;
      if (ids[at] === id) rows[at] = command;
    });
    return rows;
  }
}

export function present<T>(items: Array<T|undefined>): T[] {
  return [...new Set(items)].filter((item): item is T => item !== undefined);
}
