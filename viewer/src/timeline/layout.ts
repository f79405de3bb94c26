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

/** The least and the most. */
type Size = [number, number];
const counterSize: Size = [15, 30];

function laneSize(role: Role): Size {
  if (role === Role.Wait) return [3, 13];
  if (role === Role.Recorder) return [4, 7];
  return role === Role.Call || role === Role.Run ? [22, 26] : [18, 20];
}

export class Layout {
  readonly lanes: Lane[];
  /** By lane. */
  readonly bands: Band[] = [];
  /** By the run's tracks; an empty one has no height. */
  readonly tracks: Track[];
  height = 0;
  /** The height with every lane at its least, and at its most. */
  readonly range: Size;
  readonly first: number;
  readonly last: number;

  constructor(run: Run) {
    this.lanes = buildLanes(run);
    this.tracks = Array.from(run.tracks.name, (name, i) => {
      return {name: run.text(name), note: run.text(run.tracks.note[i]), lanes: [], top: 0, height: 0};
    });
    run.lanes.track.forEach((track, lane) => this.tracks[track].lanes.push(lane));
    run.counters.track.forEach((track, row) => {
      this.tracks[track].counter = {top: 0, height: 0, data: new Counter(run, row)};
    });
    for (const {lanes} of this.tracks) lanes.sort((a, b) => this.lanes[a].role - this.lanes[b].role || a - b);
    this.range = [this.arrange(0), this.arrange(1)];
    const {from, wall} = run.content;
    this.first = from;
    this.last = from + wall;
    for (const {begins, ends} of this.lanes.filter((lane) => lane.spans.length)) {
      // A part also holds the earlier calls that made its objects.
      if (!from) this.first = Math.min(this.first, begins[0]);
      this.last = Math.max(this.last, ends[ends.length - 1]);
    }
  }

  /** Squeezes the lesser lanes, so that all tracks are in view if they can be. */
  fit(height: number): void {
    const [least, most] = this.range;
    this.arrange(height >= most ? 1 : Math.max(0, (height - least) / (most - least)));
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

  private arrange(ease: number): number {
    const size = ([least, most]: Size) => Math.floor(least + (most - least) * ease);
    return this.height = this.tracks.reduce((top, track) => top + this.stack(track, top, size), 0);
  }

  private stack(track: Track, top: number, size: (range: Size) => number): number {
    track.top = top;
    if (!track.lanes.length && !track.counter) return 0;
    let y = top + padding;
    for (const lane of track.lanes) {
      const {role} = this.lanes[lane];
      this.bands[lane] = {top: y, height: size(laneSize(role))};
      y += this.bands[lane].height + (role === Role.Wait ? 1 : role === Role.Run ? 3 : 2);
    }
    if (track.counter) {
      track.counter.top = y + (track.lanes.length ? 3 : 0);
      track.counter.height = size(counterSize);
      y = track.counter.top + track.counter.height;
    }
    return track.height = Math.max(y + size([3, 7]) - top, track.note || track.counter ? 38 : 0);
  }
}

export function contains(band: Band, y: number): boolean {
  return y >= band.top - 1 && y < band.top + band.height + 1;
}
