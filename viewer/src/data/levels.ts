// Searches whose cost does not grow with what is in view.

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

/** Levels of detail: each holds the index of the larger of every pair in the level below. */
export class Levels {
  private readonly tree: Uint32Array;

  constructor(private readonly values: ArrayLike<number>) {
    const size = values.length;
    this.tree = new Uint32Array(size * 2);
    for (let i = 0; i < size; i++) this.tree[size + i] = i;
    for (let node = size - 1; node > 0; node--) {
      this.tree[node] = this.larger(this.tree[node * 2], this.tree[node * 2 + 1]);
    }
  }

  /** The index of the largest value from `from` up to, but without, `to`. */
  largest(from: number, to: number): number {
    let best = from;
    const size = this.values.length;
    for (let low = from + size, high = to + size; low < high; low >>= 1, high >>= 1) {
      if (low & 1) best = this.larger(best, this.tree[low++]);
      if (high & 1) best = this.larger(best, this.tree[--high]);
    }
    return best;
  }

  private larger(a: number, b: number): number {
    return this.values[b] > this.values[a] ? b : a;
  }
}
