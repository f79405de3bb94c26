// The answer: where the time went, the findings, and the timeline beside them.

import type {Content} from '../data/content';
import type {Run} from '../data/run';
import {Child, fill, h, paragraphs} from '../dom';
import {count, duration, percent} from '../format';
import {isShortcut, listenToInput} from '../timeline/input';
import {Timeline} from '../timeline/timeline';
import {legend, SearchBox, toolbar} from '../timeline/toolbar';
import {partsBar, partsLegend} from '../widgets/parts';
import {listing} from '../widgets/source';
import {splitter} from '../widgets/splitter';
import {coverageCard} from './coverage';
import {block, Details} from './details';
import {Findings} from './findings';
import {graphOf, highlightsOf, pinsOf} from './focus';
import {jobNotice} from './job';
import {findingAddress, Links} from './links';

function notices({job, missing, dropped, grain, spans, long_run, kept_from}: Content): Child {
  const lost = dropped ? ` Records dropped: ${count(dropped)}.` : '';
  return [
    job !== null && jobNotice(job),
    missing.length > 0 &&
        h('p', 'notice', h('strong', '', 'The trace is incomplete: '), `${missing.join('; ')}.${lost}`),
    long_run &&
        h('p', 'notice', h('strong', '', 'This is an overview of a long run. '),
          `Its ${count(spans)} spans are merged into blocks of ${duration(grain)}; single ones are ` +
              'drawn around findings and at the end. The findings and tables count every one. ',
          h('code', '', 'clwhy report --from TIME --to TIME'), ' shows any part in full' +
              (kept_from ? `, from ${duration(kept_from)} on.` : '.')),
    grain > 0 && !long_run &&
        h('p', 'notice', h('strong', '', 'The timeline is summarised. '),
          `Of ${count(spans)} spans, it merges those under ${duration(grain)}, except around ` +
              'findings and at both ends. The findings and tables count every one.'),
  ];
}

function timeCard({accounting, wall}: Content, links: Links): HTMLElement {
  const {parts, estimated} = accounting;
  const note = `${duration(wall)}, along the critical path` +
      (estimated > wall / 200 ? `; ${percent(estimated / wall)} of it is estimated` : '');
  return h('section', 'card time', h('h2', '', 'Where the time went ', h('span', 'muted', note)),
           partsBar(parts), partsLegend(parts, (part) => links.showMatches(part.label)));
}

export class Overview {
  readonly element: HTMLElement;
  readonly timeline: Timeline;
  readonly search: SearchBox;
  private readonly details: Details;
  private readonly findings: Findings;
  private readonly source = h('section', {class: 'card excerpt', hidden: ''});

  constructor(private readonly run: Run, private readonly links: Links) {
    const {content} = run;
    const timeline = this.timeline = new Timeline(run);
    this.search = new SearchBox(timeline);
    this.details = new Details(run, links);
    this.findings = new Findings(content, (index, occurrence) => this.showFinding(index, occurrence));
    timeline.onSelect = (span) => this.details.show(span);
    timeline.onPin = (index) => this.showFinding(index, 0);
    timeline.scene.pins = pinsOf(run);
    listenToInput(timeline);
    document.addEventListener('keydown', (event) => {
      const by = event.key === 'n' ? 1 : event.key === 'p' ? -1 : 0;
      if (by && isShortcut(event) && this.element.offsetParent) this.showFinding(this.findings.current + by, 0);
    });

    const plot = h('section', {'class': 'card timeline', 'aria-label': 'Timeline'},
                   toolbar(timeline, this.search), timeline.element, legend(), splitter(timeline.element), this.details.element);
    const nothing = h('section', 'card nothing', h('h2', '', 'No OpenCL calls were recorded'),
                      content.hints.length ? content.hints.map(paragraphs) : h('p', '', 'There is nothing to draw.'));
    const top = content.coverage ? coverageCard(content.coverage) : timeCard(content, links);
    const columns = h('div', 'columns', this.findings.element, h('div', 'beside', this.source, plot));
    this.element = h('div', 'overview', notices(content), content.calls.length ? [top, columns] : nothing);
    if (content.findings[0]?.minor === false) this.point(0, 0);
    this.skipSetUp();
  }

  showFinding(index: number, occurrence: number): void {
    if (!this.run.content.findings[index]) return;
    history.replaceState(null, '', findingAddress(index + 1));
    this.search.find('');
    this.point(index, occurrence);
    this.findings.scrollToOpen();
    const {highlights, view} = this.timeline.scene;
    if (!highlights.length) view.reset();
    this.timeline.frame(highlights.map(({span}) => span));
    this.timeline.element.scrollIntoView({block: 'nearest'});
  }

  /** Starting a GPU's driver may take ten times as long as all that the program then does. */
  private skipSetUp(): void {
    const {run, timeline: {scene: {view, highlights}}} = this;
    const times = [
      ...run.content.accounting.devices.flatMap(({first, last}) => [first, last]),
      ...highlights.flatMap(({span}) => run.extent(run.shown(span) ?? span)),
    ];
    const [begin, end] = [Math.min(...times), Math.max(...times)];
    if (end > begin && (end - begin) * 3 < view.length) view.frame(begin, end, 1.1);
  }

  /** Opens a finding and marks its spans, without moving the view. */
  private point(index: number, occurrence: number): void {
    const {run, timeline} = this;
    const finding = run.content.findings[index];
    this.findings.open(index);
    this.source.hidden = !finding.excerpt;
    if (finding.excerpt) fill(this.source, h('h2', '', finding.kernelPlace), listing(finding.excerpt, 0.45));
    timeline.scene.pins = pinsOf(run).filter((pin) => pin.index !== index);
    timeline.scene.highlights = highlightsOf(run, finding, index + 1, occurrence);
    const span = timeline.scene.selected = timeline.scene.highlights[0]?.span;
    const graph = graphOf(run, finding, occurrence, this.links.showSpan);
    this.details.show(span, block('Dependencies', graph, 'fitted'));
    timeline.redraw();
  }
}
