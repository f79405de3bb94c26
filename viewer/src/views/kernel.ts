// The page of one kernel.

import type {Feed, Outlier, Profile, Shape, Tuning, TuningStep, Variant, Waterfall} from '../data/content';
import type {Run} from '../data/run';
import {button, card, Child, disclosure, h, paragraphs, prose} from '../dom';
import {bandwidth, bytes, count, duration} from '../format';
import {histogram} from '../widgets/histogram';
import {total} from '../widgets/parts';
import {rooflineChart} from '../widgets/roofline';
import {launchSeries} from '../widgets/series';
import {sourceView} from '../widgets/source';
import {figure, table} from '../widgets/table';
import {waterfall} from '../widgets/waterfall';
import {severityBadge} from './findings';
import {findingAddress, Links} from './links';

function life(title: string, stages: Waterfall|null): Child {
  if (!stages) return undefined;
  const causes: Array<[string, number]> = [
    ['behind other commands', stages.behindOthers],
    ['not yet flushed', stages.unflushed],
    ['compiling', stages.compiling],
    ['in the driver', stages.driver],
  ];
  const words = causes.filter(([, ns]) => ns > 0).map(([cause, ns]) => `${duration(ns)} ${cause}`);
  return [
    h('h4', '', title, ' ', h('span', 'muted', duration(total(stages.stages)))),
    waterfall(stages.stages),
    words.length > 0 && h('p', 'muted', `Before it started: ${words.join(', ')}.`),
  ];
}

function charts(run: Run, links: Links, profile: Profile): Child {
  const {first, steady, steadyLaunches, histogram: bins, clockCheck} = profile;
  const series = launchSeries(run, profile.name, links.showSpan);
  return h('div', 'pair',
           (first || steady) !== null &&
               card('The life of a launch', life('The first', first),
                    life(`The median of ${count(steadyLaunches, 'later one')}`, steady)),
           bins.length > 0 && card('Run times', histogram(bins), series && [h('h4', '', 'In order of launch'), series],
                                   h('div', 'muted', paragraphs(clockCheck))));
}

function shapes(profile: Profile): Child {
  return card('Launch shapes', table<Shape>(profile.shapes, [
    {title: 'Global size', value: (shape) => shape.global},
    {title: 'Local size', value: (shape) => shape.local || 'the driver’s choice'},
    figure('Launches', (shape) => shape.launches),
    figure('Median', (shape) => shape.median, duration),
    figure('Max', (shape) => shape.max, duration),
    figure('Work-groups', (shape) => shape.groups),
    figure('Compute units', (shape) => shape.computeUnits),
    figure('Local memory', (shape) => shape.localBytes, bytes),
    figure('Private memory', (shape) => shape.privateBytes, bytes),
  ]));
}

function outliers(run: Run, links: Links, profile: Profile): Child {
  const launch = ({command, number}: Outlier) => {
    const span = run.command(command);
    return span === undefined ? count(number) : button('link', () => links.showSpan(span), count(number));
  };
  const rest = profile.outlierCount > profile.outliers.length &&
      `the worst ${profile.outliers.length} of ${count(profile.outlierCount)}`;
  return profile.outliers.length > 0 && card(['Outliers ', h('span', 'muted', rest)], table<Outlier>(profile.outliers, [
    {title: 'Launch', value: (outlier) => outlier.number, show: launch},
    figure('Took', (outlier) => outlier.took, duration),
    figure('Usual', (outlier) => outlier.usual, duration),
    {title: 'Cause', value: (outlier) => outlier.cause, show: (outlier) => prose(outlier.cause)},
  ]));
}

function feeds(profile: Profile): Child {
  return profile.feeds.length > 0 && card('Transfers that feed it', table<Feed>(profile.feeds, [
    {title: 'Memory', value: (feed) => feed.memory},
    {title: 'Transfer', value: (feed) => `${feed.kind}, ${feed.inward ? 'before' : 'after'}`},
    figure('Count', (feed) => feed.count),
    figure('Size', (feed) => feed.bytes, bytes),
    figure('Time', (feed) => feed.ns, duration),
    {
      title: 'Rate',
      value: (feed) => feed.timedBytes / (feed.ns || 1),
      show: (feed) => bandwidth(feed.timedBytes, feed.ns),
    },
  ]));
}

function tuningSteps(tuning: Tuning): Child {
  const first = {description: 'as launched', ns: tuning.baseline, gain: 0};
  return tuning.steps.length > 0 && h('div', 'steps', table<TuningStep>([first, ...tuning.steps], [
    {title: 'Step', value: (step) => step.description, show: (step) => prose(step.description)},
    {...figure('Time', (step) => step.ns, duration), bar: true},
    figure('Gain', (step) => step.gain, (gain) => `${gain.toFixed(2)}×`),
  ]));
}

function patchView(patch: string): Child {
  const style = (line: string) => line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : '';
  const lines = patch.split('\n').map((line) => h('span', style(line), `${line}\n`));
  return patch !== '' && disclosure('The patch', h('pre', 'patch', lines));
}

function tuningCard(tuning: Tuning): Child {
  const result = tuning.speedup > 1 ?
      `${tuning.speedup.toFixed(2)}× faster: ${duration(tuning.baseline)} became ${duration(tuning.best)}.` :
      'No variant was faster.';
  const variants = table<Variant>(tuning.variants, [
    {title: 'Variant', value: (variant) => variant.description},
    {...figure('Time', (variant) => variant.ns, duration), bar: true},
    {title: 'Rejected because', value: (variant) => variant.rejected},
  ]);
  return [
    variants && card(['Tuning ', h('span', 'muted', tuning.device)], h('p', 'verdict', result),
                     tuningSteps(tuning), tuning.change.map(paragraphs),
                     tuning.conditions.length > 0 &&
                         paragraphs(`It is valid as long as ${tuning.conditions.join('; ')}.`),
                     h('div', 'muted', tuning.notes.map(paragraphs)), patchView(tuning.patch),
                     disclosure(count(tuning.variants.length, 'variant'), variants)),
    tuning.rooflines.map((roofline) => card(['Roofline ', h('span', 'muted', roofline.device)],
                                            paragraphs(roofline.verdict), rooflineChart(roofline))),
  ];
}

export function kernelPage(run: Run, links: Links, profile: Profile): Child {
  const {findings, tunings} = run.content;
  const related = findings.map((finding, i) => {
    return !finding.minor && finding.kernels.includes(profile.name) &&
        h('p', 'related', severityBadge(finding), h('a', {href: findingAddress(i + 1)}, prose(finding.headline)));
  });
  return [
    card([h('code', 'kernel', profile.name), button('', () => links.showMatches(profile.name), 'Show on the timeline')],
         h('div', 'verdict', paragraphs(profile.verdict)),
         !profile.histogram.length && h('div', 'muted', paragraphs(profile.clockCheck)), related),
    charts(run, links, profile),
    tunings.filter((tuning) => tuning.kernel === profile.name).map(tuningCard),
    shapes(profile),
    outliers(run, links, profile),
    feeds(profile),
    profile.shapes.length > 0 && card('Source', sourceView(run, profile.shapes[0].function)),
  ];
}
