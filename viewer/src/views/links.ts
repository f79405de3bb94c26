// How one view sends the user to another.

import type {Span} from '../data/run';

export interface Links {
  showSpan(span: Span): void;
  showTime(begin: number, end: number): void;
  showMatches(name: string): void;
}

/** Findings count from 1. */
export const findingAddress = (number: number): string => `#finding/${number}`;
export const kernelAddress = (name: string): string => `#kernels/${encodeURIComponent(name)}`;
