// Searches and levels of detail, so that the cost of a frame does not grow with what is in view.

/** The first index, from `low`, whose value is above `limit`. The values rise. */
export function firstAbove(values: ArrayLike<number>, limit: number, low = 0): number {
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] > limit) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/** The rows of a rising column of whole numbers that hold `key`. */
export function rowsOf(keys: ArrayLike<number>, key: number): number[] {
  const rows = [];
  for (let row = firstAbove(keys, key - 1); keys[row] === key; row++) rows.push(row);
  return rows;
}

/** Items in order of time. An entry stands for one of them, or for neighbours that were joined. */
export class Level {
  constructor(
      readonly begins: Float64Array, readonly ends: Float64Array,
      /** Of each entry's heaviest item, which is `heaviest`. */
      readonly weights: ArrayLike<number>, readonly heaviest: Uint32Array,
      /** Each entry's first item, and then the number of items. */
      readonly firsts: Uint32Array) {}

  /** The heaviest item of the entries from `from` up to, but without, `to`. */
  largest(from: number, to: number): number {
    return this.heaviest[this.heaviestEntry(from, to)];
  }

  /** The first entry after `from` that begins later than `time`, which is near. */
  after(from: number, time: number): number {
    let next = from + 1;
    while (next < this.begins.length && this.begins[next] <= time) next++;
    return next;
  }

  /** Joins neighbours for as long as they last less than `grain` together. */
  coarsened(grain: number): Level {
    const starts: number[] = [];
    for (let i = 0, limit = -Infinity; i < this.begins.length; i++) {
      if (this.ends[i] < limit) continue;
      starts.push(i);
      limit = this.begins[i] + grain;
    }
    const size = starts.length;
    starts.push(this.begins.length);
    const [begins, ends, weights] = [0, 1, 2].map(() => new Float64Array(size));
    const heaviest = new Uint32Array(size);
    for (let entry = 0; entry < size; entry++) {
      const best = this.heaviestEntry(starts[entry], starts[entry + 1]);
      begins[entry] = this.begins[starts[entry]];
      ends[entry] = this.ends[starts[entry + 1] - 1];
      weights[entry] = this.weights[best];
      heaviest[entry] = this.heaviest[best];
    }
    return new Level(begins, ends, weights, heaviest, Uint32Array.from(starts, (start) => this.firsts[start]));
  }

  private heaviestEntry(from: number, to: number): number {
    let best = from;
    for (let i = from + 1; i < to; i++) {
      if (this.weights[i] > this.weights[best]) best = i;
    }
    return best;
  }
}

let counting = new Uint32Array(0);

/** 0, 1, 2 and so on, at least up to `last`. */
function upTo(last: number): Uint32Array {
  if (counting.length <= last) counting = new Uint32Array(last + 1).map((_, i) => i);
  return counting;
}

// So few are drawn as they are.
const fewItems = 4000;

/** Levels whose grains are the powers of four, each made when it is first needed. */
export class Levels {
  readonly finest: Level;
  private readonly made: Level[] = [];

  constructor(begins: Float64Array, ends: Float64Array, weights: ArrayLike<number>) {
    this.finest = new Level(begins, ends, weights, upTo(begins.length), upTo(begins.length));
  }

  /** One with a few entries for each pixel, of which none joins more than a pixel's worth. */
  at({begin, end, nsPerPixel}: {begin: number, end: number, nsPerPixel: number}): Level {
    const {begins} = this.finest;
    if (nsPerPixel < 1 || firstAbove(begins, end) - firstAbove(begins, begin) < fewItems) return this.finest;
    const power = Math.floor(Math.log2(nsPerPixel) / 2);
    const finer = this.made.slice(0, power).filter(Boolean).pop() ?? this.finest;
    return this.made[power] ??= finer.coarsened(4 ** power);
  }
}
