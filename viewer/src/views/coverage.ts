// What `clwhy check` did and did not look at.

import type {CheckedKernel, Coverage} from '../data/content';
import type {Run} from '../data/run';
import {card, Child, h, prose} from '../dom';
import {capitalized} from '../format';
import {sourceView} from '../widgets/source';
import {figure, table} from '../widgets/table';
import {kernelAddress} from './links';

export function coverageCard({checked, notChecked}: Coverage): HTMLElement {
  const gaps = h('ul', {tabindex: 0}, notChecked.map((gap) => h('li', '', prose(capitalized(gap)))));
  const untimed = 'Checks slow a run down, so take times from `clwhy run`, not from this timeline.';
  return h('section', 'card coverage', h('h2', '', 'Checked'),
           h('p', '', prose(checked), ' ', h('span', 'muted', prose(untimed))),
           notChecked.length > 0 && [h('h2', 'gaps', 'Not checked'), gaps]);
}

/** With the source of the kernel that is named, or else of the first. */
export function checkedKernelsView(run: Run, {kernels}: Coverage, name: string): Child {
  if (!kernels.length) return card('Kernels', h('p', 'hint', 'The program launched no kernel.'));
  const current = kernels.find((kernel) => kernel.name === name) ?? kernels[0];
  const link = (kernel: CheckedKernel) =>
      h('a', {'href': kernelAddress(kernel.name), 'aria-current': kernel === current}, kernel.name);
  const shapes = run.content.profiles.find((profile) => profile.name === current.name)?.shapes ?? [];
  return [
    h('div', 'kernel-list', card('Kernels', table<CheckedKernel>(kernels, [
      {title: 'Kernel', value: (kernel) => kernel.name, show: link},
      figure('Launches', (kernel) => kernel.launches),
      figure('Checked', (kernel) => kernel.checked),
    ]))),
    shapes.length > 0 && card(h('code', 'kernel', current.name), sourceView(run, shapes[0].function)),
  ];
}
