// The stretch of time that is in view, and where on the canvas it lies.

const shortest = 50;

export class Viewport {
  begin = 0;
  length = 1;
  /** In CSS pixels: the labels end at `left`. */
  left = 0;
  width = 1;

  constructor(readonly first: number, readonly last: number) {
    this.reset();
  }

  get end(): number {
    return this.begin + this.length;
  }

  get right(): number {
    return this.left + this.width;
  }

  get nsPerPixel(): number {
    return this.length / this.width;
  }

  x(time: number): number {
    return this.left + (time - this.begin) / this.nsPerPixel;
  }

  /** A canvas loses precision far outside itself. */
  nearX(time: number): number {
    return Math.max(this.left - 8, Math.min(this.right + 8, this.x(time)));
  }

  time(x: number): number {
    return this.begin + (x - this.left) * this.nsPerPixel;
  }

  reset(): void {
    this.show(this.first, Infinity);
  }

  show(begin: number, length: number): void {
    const whole = Math.max(this.last - this.first, shortest);
    const margin = whole * 0.01;
    this.length = Math.max(shortest, Math.min(length, whole + 2 * margin));
    const latest = this.first + whole + margin - this.length;
    this.begin = Math.max(this.first - margin, Math.min(begin, latest));
  }

  /** With some room on both sides. */
  frame(begin: number, end: number, room = 1.5): void {
    const length = Math.max((end - begin) * room, 1000);
    this.show((begin + end - length) / 2, length);
  }

  pan(pixels: number): void {
    this.show(this.begin + pixels * this.nsPerPixel, this.length);
  }

  /** The time under `x` stays there. */
  zoom(factor: number, x = this.left + this.width / 2): void {
    const anchor = this.time(x);
    const length = Math.max(shortest, this.length / factor);
    this.show(anchor - (x - this.left) / this.width * length, length);
  }
}
