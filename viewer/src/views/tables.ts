// The views that are made of tables: kernels, calls, devices and the system.

import type {CallTotals, Content, Device, DeviceUse, Gap, Kernel, Phase} from '../data/content';
import type {Run} from '../data/run';
import {button, card, Child, facts, h, prose} from '../dom';
import {count, duration, instant, percent} from '../format';
import {partsBar, partsLegend, partsText} from '../widgets/parts';
import {figure, table, TableColumn} from '../widgets/table';
import {kernelPage} from './kernel';
import {kernelAddress, Links} from './links';

function kernelTime(title: string, value: (kernel: Kernel) => number): TableColumn<Kernel> {
  const show = (kernel: Kernel) =>
      kernel.timed_launches ? (kernel.estimated ? '~' : '') + duration(value(kernel)) : '–';
  return {title, value, show};
}

/** With the page of the kernel that is named, or else of the first. */
export function kernelsView(run: Run, links: Links, name: string): Child {
  const {kernels, profiles} = run.content;
  if (!kernels.length) return card('Kernels', h('p', 'hint', 'The program launched no kernel.'));
  const profile = profiles.find((each) => each.name === name) ?? profiles[0];
  const link = (kernel: Kernel) => run.content.long_run ? kernel.name : h(
      'a', {'href': kernelAddress(kernel.name), 'aria-current': kernel.name === profile?.name}, kernel.name);
  const list = table<Kernel>(kernels, [
    {title: 'Kernel', value: (kernel) => kernel.name, show: link},
    figure('Launches', (kernel) => kernel.launches),
    figure('Timed', (kernel) => kernel.timed_launches),
    {...kernelTime('Device time', (kernel) => kernel.estimated_total_ns), bar: true},
    kernelTime('Min', (kernel) => kernel.device_ns.min),
    kernelTime('Median', (kernel) => kernel.device_ns.median),
    kernelTime('p99', (kernel) => kernel.device_ns.p99),
    kernelTime('Max', (kernel) => kernel.device_ns.max),
  ]);
  const note = kernels.some((kernel) => kernel.estimated) && '~ is an estimate from the timed launches';
  return [
    h('div', 'kernel-list', card(['Kernels ', h('span', 'muted', note)], list)),
    profile && kernelPage(run, links, profile),
    run.content.long_run &&
        h('p', 'hint', 'Each kernel has a page in the report of a part, which --from and --to choose.'),
  ];
}

export function callsView({calls, overhead}: Content, links: Links): Child {
  const all = calls.reduce((sum, call) => sum + call.count, 0);
  const note = `${count(all)} in all; recording them cost an estimated ${duration(overhead)}`;
  return card(['Calls ', h('span', 'muted', note)], table<CallTotals>(calls, [
    {
      title: 'Call',
      value: (call) => call.name,
      show: (call) => button('link', () => links.showMatches(call.name), call.name),
    },
    figure('Count', (call) => call.count),
    figure('Failed', (call) => call.failed),
    {...figure('Total', (call) => call.total, duration), bar: true},
    figure('Mean', (call) => call.total / call.count, duration),
    figure('Max', (call) => call.max, duration),
  ]));
}

function deviceCard(device: DeviceUse, links: Links): HTMLElement {
  const parts = [
    {key: 'kernels', label: 'busy', ns: device.busy},
    {key: 'host', label: 'idle', ns: device.idle},
  ];
  const gaps = table<Gap>(device.gaps, [
    {
      title: 'Idle from',
      value: (gap) => gap.begin,
      show: (gap) => button('link', () => links.showTime(gap.begin, gap.end), instant(gap.begin, gap.begin / 1e3)),
    },
    {...figure('For', (gap) => gap.end - gap.begin, duration), bar: true},
    {title: 'Until', value: (gap) => gap.next, show: (gap) => prose(gap.next)},
    {title: 'Meanwhile, on the host', value: (gap) => partsText(gap.host)},
  ]);
  const note = `from its first command to its last${device.estimated ? '; partly estimated' : ''}`;
  return card([device.name, ' ', h('span', 'muted', note)], partsBar(parts), partsLegend(parts), gaps);
}

export function timeView({accounting: {devices, phases}, wall}: Content, links: Links): Child {
  return [
    !devices.length && card('Devices', h('p', 'hint', 'No command ran on a device.')),
    devices.map((device) => deviceCard(device, links)),
    phases.length > 0 && card('Phases that the program named', table<Phase>(phases, [
      {
        title: 'Phase',
        value: (phase) => phase.name,
        show: (phase) => button('link', () => links.showMatches(phase.name), phase.name),
      },
      figure('Count', (phase) => phase.count),
      {...figure('Time', (phase) => phase.ns, duration), bar: true},
      figure('Of the run', (phase) => phase.ns / (wall || 1), percent),
      {title: 'Spent in', value: (phase) => partsText(phase.parts)},
    ])),
  ];
}

export function systemView({system, devices}: Content): Child {
  return [
    card('The run and its machine', facts(system)),
    devices.length > 0 && card('Devices', table<Device>(devices, [
      {title: 'Device', value: (device) => device.name},
      {title: 'Type', value: (device) => device.type},
      {title: 'Platform', value: (device) => device.platform},
      {title: 'Version', value: (device) => device.version},
      {title: 'Driver', value: (device) => device.driver},
      {title: 'Used', value: (device) => device.used ? 'yes' : 'no'},
      figure('Clock error', (device) => device.clock_error_ns ?? 0, (ns) => `±${duration(ns)}`),
    ])),
  ];
}
