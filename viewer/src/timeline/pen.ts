// Drawing on the canvas, in CSS pixels and the theme's colours.

import {colour} from '../theme';

export class Pen {
  private readonly widths = new Map<string, number>();
  private readonly hatches = new Map<string, CanvasPattern>();
  private readonly family = getComputedStyle(document.body).fontFamily;
  private font = '';
  private fill: string|CanvasPattern = '';

  constructor(readonly context: CanvasRenderingContext2D) {}

  /** Draws within a rectangle. */
  within(x: number, y: number, width: number, height: number, draw: () => void): void {
    const {context} = this;
    context.save();
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    this.font = this.fill = '';
    draw();
    context.restore();
    this.font = this.fill = '';
  }

  /** Setting the context's is slow, even to the value that it has. */
  use(fill: string|CanvasPattern): void {
    if (fill === this.fill) return;
    this.fill = fill;
    this.context.fillStyle = typeof fill === 'string' ? colour(fill) : fill;
  }

  box(fill: string|CanvasPattern, x: number, y: number, width: number, height: number): void {
    this.use(fill);
    this.context.fillRect(x, y, width, height);
  }

  stroke(name: string, width: number, dashes: number[], trace: () => void): void {
    const {context} = this;
    context.strokeStyle = colour(name);
    context.lineWidth = width;
    context.setLineDash(dashes);
    context.beginPath();
    trace();
    context.stroke();
  }

  /** Diagonal stripes, which set a span apart without colour. */
  hatch(name: string): CanvasPattern {
    const stripe = colour(name);
    let pattern = this.hatches.get(stripe);
    if (!pattern) {
      const tile = Object.assign(document.createElement('canvas'), {width: 5, height: 5});
      const context = tile.getContext('2d')!;
      context.fillStyle = stripe;
      for (let i = 0; i < 10; i++) context.fillRect(i % 5, (9 - i % 5 + (i < 5 ? 0 : 1)) % 5, 1, 1);
      pattern = this.context.createPattern(tile, 'repeat')!;
      this.hatches.set(stripe, pattern);
    }
    return pattern;
  }

  setFont(size: number, weight = 400): void {
    const font = `${weight} ${size}px ${this.family}`;
    if (font !== this.font) this.context.font = this.font = font;
  }

  measure(text: string): number {
    const key = this.font + text;
    let width = this.widths.get(key);
    if (width === undefined) {
      if (this.widths.size > 20000) this.widths.clear();
      this.widths.set(key, width = this.context.measureText(text).width);
    }
    return width;
  }

  /** Cut short to fit `room`. `y` is its middle. */
  text(name: string, text: string, x: number, y: number, room = Infinity): void {
    let shown = text.slice(0, 200);
    for (let keep = shown.length; this.measure(shown) > room;) {
      keep = Math.min(keep - 1, Math.floor(keep * room / this.measure(shown)));
      if (keep < 3) return;
      shown = `${text.slice(0, keep)}…`;
    }
    this.use(name);
    this.context.fillText(shown, x, y);
  }
}
