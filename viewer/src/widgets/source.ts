// Kernel source, opened at one line.

import type {Excerpt} from '../data/content';
import type {Run} from '../data/run';
import {h} from '../dom';

// Generated programs run to megabytes, which no one reads in a pane.
const linesAround = 1500;

/** The line, from 0, on which the kernel is defined; -1 if a macro hides that. */
function definition(source: string, kernel: string): number {
  const name = kernel.replace(/[^\w]/g, '.');
  const at = source.search(new RegExp(`\\bvoid\\b[^;{}]{0,200}?\\b${name}\\s*\\(`));
  if (at < 0) return -1;
  return source.slice(0, source.indexOf(kernel, at + 4)).split('\n').length - 1;
}

/** `place` is where the marked line goes: 0 for the top, and 1 for the bottom. */
export function listing({first, marked, lines}: Excerpt, place: number): HTMLElement {
  const before = lines.slice(0, Math.max(0, marked)).map((line) => `${line}\n`).join('');
  const mark = marked < 0 ? undefined : h('mark', '', lines[marked]);
  const after = (mark ? '\n' : '') + lines.slice(marked + 1).join('\n');
  const view = h('div', {'class': 'source', 'tabindex': 0, 'role': 'group', 'aria-label': 'Kernel source'},
                 h('pre', {'aria-hidden': true}, lines.map((_, i) => first + i).join('\n')),
                 h('pre', '', before, mark, after));
  // It has no size until it is shown.
  const observer = new ResizeObserver(() => {
    if (!view.clientHeight) return;
    view.scrollTop = (mark?.offsetTop ?? 0) - 2 - place * view.clientHeight;
    observer.disconnect();
  });
  observer.observe(view);
  return view;
}

/** `id` is a row of the run's functions. */
export function sourceView(run: Run, id: number): HTMLElement {
  const source = run.text(run.functions.source[id]);
  if (!source) {
    return h('p', 'muted', 'No source: it was left out, came from a binary, or is too large.');
  }
  const lines = source.trimEnd().split(/\r?\n/);
  const marked = definition(source, run.text(run.functions.name[id]));
  const first = Math.max(0, marked - linesAround);
  const shown = lines.slice(first, Math.max(0, marked) + linesAround);
  const view = listing({first: first + 1, marked: marked - first, lines: shown}, 0);
  const options = run.text(run.functions.options[id]);
  return h('div', '', view,
           shown.length < lines.length && h('p', 'muted', `Part of ${lines.length} lines.`),
           options && h('p', 'muted', 'Built with ', h('code', '', options)));
}
