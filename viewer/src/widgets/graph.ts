// The dependencies around some commands, from left to right.

import {Kind, kindOf, present, rowOf, Run, Span, Timing} from '../data/run';
import {h, svg} from '../dom';

export interface Edge {
  from: Span;
  to: Span;
  kind: 'queue'|'list'|'blocks'|'unordered';
}

const edgeLabels = {queue: 'queue order', list: 'wait list', blocks: 'waits', unordered: 'no order'};
const node = {width: 138, height: 40, across: 206, down: 54};
const mostPrerequisites = 4;

/** Adds what the commands wait for, and what those wait for. */
function gather(run: Run, focus: Span[], given: Edge[]): {nodes: Span[], edges: Edge[]} {
  const nodes = new Set(focus);
  const edges = [...given];
  let frontier = focus.filter((span) => kindOf(span) === Kind.Command);
  for (let level = 0; level < 2 && nodes.size < 12; level++) {
    const found: Span[] = [];
    for (const to of frontier) {
      const listed = run.waitList(to);
      const all = present([run.previous(to), ...listed]);
      for (const from of all.filter((span, i) => i < mostPrerequisites || nodes.has(span))) {
        const known = edges.find((edge) => edge.from === from && edge.to === to);
        const kind = listed.includes(from) ? 'list' : 'queue';
        if (known?.kind === 'blocks') edges[edges.indexOf(known)] = {from, to, kind};
        if (!known) edges.push({from, to, kind});
        if (!nodes.has(from)) found.push(from);
        nodes.add(from);
      }
    }
    frontier = found;
  }
  return {nodes: [...nodes], edges};
}

/** Each node goes just left of the leftmost one that needs it. */
function place(nodes: Span[], edges: Edge[]): Map<Span, {x: number, y: number}> {
  const depth = new Map(nodes.map((span) => [span, 0]));
  for (let round = 0; round < nodes.length; round++) {
    for (const {from, to, kind} of edges) {
      if (kind !== 'unordered') depth.set(from, Math.max(depth.get(from)!, depth.get(to)! + 1));
    }
  }
  const columns = [...new Set(depth.values())].sort((a, b) => b - a);
  const filled = columns.map(() => 0);
  const down = edges.some((edge) => edge.kind === 'unordered') ? node.down + 22 : node.down;
  return new Map(nodes.map((span) => {
    const column = columns.indexOf(depth.get(span)!);
    return [span, {x: 2 + column * node.across, y: 16 + filled[column]++ * down}];
  }));
}

function drawEdge(kind: Edge['kind'], from: {x: number, y: number}, to: {x: number, y: number}) {
  const label = (x: number, y: number, anchor = 'middle') =>
      svg('text', {x, y, 'text-anchor': anchor}, edgeLabels[kind]);
  if (from.x === to.x) {
    const x = from.x + node.width / 2;
    const [top, bottom] = [Math.min(from.y, to.y) + node.height, Math.max(from.y, to.y)];
    return svg('g', {class: `edge ${kind}`}, svg('path', {d: `M${x} ${top}V${bottom}`}),
               label(x + 7, (top + bottom) / 2 + 4, 'start'));
  }
  const [x0, x1] = [from.x + node.width, to.x];
  const [y0, y1] = [from.y + node.height / 2, to.y + node.height / 2];
  // One that skips a column arches over it.
  const lift = x1 - x0 > node.across && y0 === y1 ? 42 : 0;
  const curve = `M${x0} ${y0}C${x0 + 30} ${y0 - lift} ${x1 - 34} ${y1 - lift} ${x1 - 5} ${y1}`;
  return svg('g', {class: `edge ${kind}`}, svg('path', {d: curve}),
             kind !== 'unordered' && svg('polygon', {points: `${x1},${y1} ${x1 - 7},${y1 - 4} ${x1 - 7},${y1 + 4}`}),
             label((x0 + x1) / 2 - 2, (y0 + y1) / 2 - 5 - lift * 0.7));
}

function nodeNote(run: Run, span: Span): string {
  if (kindOf(span) === Kind.Call) return run.text(run.calls.outcome[rowOf(span)]) || run.place(span);
  const call = run.callOf(span);
  return call === undefined ? '' : run.place(call);
}

/** `focus` holds both ends of each of `given`. Undefined if nothing is connected. */
export function dependencyGraph(
    run: Run, focus: Span[], given: Edge[], pick: (span: Span) => void): HTMLElement|undefined {
  const {nodes, edges} = gather(run, focus, given);
  if (!edges.length) return undefined;
  const places = place(nodes, edges);
  const width = Math.max(...[...places.values()].map(({x}) => x)) + node.width + 2;
  const height = Math.max(...[...places.values()].map(({y}) => y)) + node.height + 4;
  const boxes = nodes.map((span) => {
    const {x, y} = places.get(span)!;
    const style = `left:${x}px;top:${y}px;width:${node.width}px;height:${node.height}px`;
    const unfinished = kindOf(span) === Kind.Command && run.timing(span) === Timing.Unfinished;
    const box = h('button', {class: focus.includes(span) ? 'node focus' : 'node', style, title: nodeNote(run, span)},
                  h('strong', '', run.name(span), unfinished && h('span', 'muted', ' unfinished')),
                  h('small', '', nodeNote(run, span)));
    box.addEventListener('click', () => pick(span));
    return box;
  });
  const lines = edges.map(({from, to, kind}) => drawEdge(kind, places.get(from)!, places.get(to)!));
  // Laid out from the right, so that it opens on the focus where it must scroll.
  return h('div', {'class': 'graph', 'role': 'group', 'aria-label': 'Dependencies'},
           h('div', {style: `width:${width}px`}, svg('svg', {width, height}, lines), boxes));
}
