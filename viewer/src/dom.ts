// Builds elements. Strings only ever become text nodes, so nothing in a trace can be markup.

export type Child = Node|string|false|undefined|Child[];
type Attributes = Record<string, string|number|boolean|undefined>;

function nodes(children: Child[]): Array<Node|string> {
  return children.flatMap((child) => Array.isArray(child) ? nodes(child) : child ? [child] : []);
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren(...nodes(children));
  return element;
}

export function set<E extends Element>(element: E, attributes: Attributes): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  return element;
}

/** `attributes` may be a class name alone. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag, attributes: Attributes|string = '', ...children: Child[]): HTMLElementTagNameMap[Tag] {
  const all = typeof attributes === 'string' ? {class: attributes || undefined} : attributes;
  return fill(set(document.createElement(tag), all), children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  return fill(set(element, attributes), children);
}

export function button(
    attributes: Attributes|string, action: () => void, ...children: Child[]): HTMLButtonElement {
  const element = h('button', attributes, children);
  element.addEventListener('click', action);
  return element;
}

/** Keeps each number on one line with its unit. */
function withUnits(text: string): Child[] {
  return text.split(/(\d (?:[nµm]?s|[KMG]iB)\b)/).map((piece, i) => i % 2 ? h('span', 'unit', piece) : piece);
}

/** A sentence of the analysis, in which `names` are in backticks. */
export function prose(text: string): Child[] {
  return text.split(/`([^`\n]+)`/).map((piece, i) => i % 2 ? h('code', '', piece) : withUnits(piece));
}

/** As on a terminal, lines that start with two spaces keep their layout. */
export function paragraphs(text: string): Child[] {
  return text.split(/((?:^ {2}.*\n?)+)/m).map(
      (piece, i) => i % 2 ? h('pre', '', piece.trimEnd()) :
                            piece.split('\n').map((line) => line && h('p', '', prose(line))));
}

/** Rows without a value are left out. */
export function facts(rows: Array<[string, Child]>): HTMLElement {
  const filled = rows.filter(([, value]) => nodes([value]).length);
  return h('dl', 'facts', filled.map(([name, value]) => [h('dt', '', name), h('dd', '', value)]));
}

export function card(title: Child, ...children: Child[]): HTMLElement {
  return h('section', 'card', h('h2', '', title), children);
}

export function disclosure(title: string, ...children: Child[]): HTMLElement {
  return h('details', '', h('summary', '', title), children);
}
