// Everything that one frame of the timeline shows.

import type {Run, Span} from '../data/run';
import type {Search} from '../data/search';
import type {Layout} from './layout';
import type {Viewport} from './viewport';

/** A span that a finding points at. */
export interface Highlight {
  span: Span;
  caption: string;
  /** It is the command's wait that matters, and not its run. */
  waiting?: boolean;
  /** It marks all the commands of a queue from this one up to `span`. */
  since?: Span;
}

/** Where a finding that is not open occurred. */
export interface Pin {
  span: Span;
  /** Of the finding, from 0. */
  index: number;
  severity: string;
}

export interface Scene {
  readonly run: Run;
  readonly layout: Layout;
  readonly view: Viewport;
  /** How far the tracks are scrolled, and how much of them there is room for. */
  scroll: number;
  height: number;
  selected?: Span;
  hovered?: Span;
  highlights: Highlight[];
  pins: Pin[];
  search?: Search;
  showPath: boolean;
  showArrows: boolean;
  /** A stretch of time that the user measures. */
  ruler?: [number, number];
}
