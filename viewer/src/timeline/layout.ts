// Where each track, lane and counter lies, from the top of the scrolled area.

import {buildLanes, Counter, Lane} from '../data/lanes';
import {Role, Run} from '../data/run';

export interface Band {
  top: number;
  height: number;
}

export interface Track extends Band {
  name: string;
  note: string;
  lanes: number[];
  counter?: Band&{data: Counter};
}

export const rulerHeight = 28;
const padding = 9;

function laneHeight(role: Role): number {
  return role === Role.Wait ? 13 : role === Role.Call || role === Role.Run ? 26 : 20;
}

export class Layout {
  readonly lanes: Lane[];
  /** By lane. */
  readonly bands: Band[] = [];
  /** By the run's tracks; an empty one has no height. */
  readonly tracks: Track[];
  readonly height: number = 0;
  readonly first: number = 0;
  readonly last: number;

  constructor(run: Run) {
    this.lanes = buildLanes(run);
    this.tracks = Array.from(run.tracks.name, (name, i) => {
      return {name: run.text(name), note: run.text(run.tracks.note[i]), lanes: [], top: 0, height: 0};
    });
    run.lanes.track.forEach((track, lane) => this.tracks[track].lanes.push(lane));
    run.counters.track.forEach((track, row) => {
      this.tracks[track].counter = {top: 0, height: 30, data: new Counter(run, row)};
    });
    for (const track of this.tracks) this.height = this.stack(track, this.height);
    this.last = run.content.wall;
    for (const {begins, ends} of this.lanes.filter((lane) => lane.spans.length)) {
      this.first = Math.min(this.first, begins[0]);
      this.last = Math.max(this.last, ends[ends.length - 1]);
    }
  }

  /** The lanes from top to bottom. */
  order(): number[] {
    return this.tracks.flatMap((track) => track.lanes);
  }

  trackAt(y: number): Track|undefined {
    return this.tracks.find((track) => contains(track, y));
  }

  laneAt(y: number): number|undefined {
    return this.trackAt(y)?.lanes.find((lane) => contains(this.bands[lane], y));
  }

  private stack(track: Track, top: number): number {
    track.top = top;
    if (!track.lanes.length && !track.counter) return top;
    let y = top + padding;
    track.lanes.sort((a, b) => this.lanes[a].role - this.lanes[b].role || a - b);
    for (const lane of track.lanes) {
      this.bands[lane] = {top: y, height: laneHeight(this.lanes[lane].role)};
      y += this.bands[lane].height + 2;
    }
    if (track.counter) {
      track.counter.top = y + (track.lanes.length ? 4 : 0);
      y = track.counter.top + track.counter.height;
    }
    track.height = Math.max(y + padding - 2 - top, track.note ? 46 : 0);
    return top + track.height;
  }
}

export function contains(band: Band, y: number): boolean {
  return y >= band.top - 1 && y < band.top + band.height + 1;
}
