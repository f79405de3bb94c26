// A table that sorts by any column. Those with nothing in them are left out.

import {button, Child, fill, h, set} from '../dom';
import {count} from '../format';

export interface TableColumn<Row> {
  title: string;
  /** What it sorts by. Numbers are set to the right, and sort largest first. */
  value(row: Row): number|string;
  show?(row: Row): Child;
  /** Draws a bar behind the cell, in proportion to the column's largest. */
  bar?: boolean;
  /** A class for its cells. */
  style?: string;
}

const rowsAtOnce = 200;

/** A column of numbers in which 0 is left blank. */
export function figure<Row>(
    title: string, value: (row: Row) => number,
    format: (value: number) => string = count): TableColumn<Row> {
  return {title, value, show: (row) => value(row) ? format(value(row)) : ''};
}

function cell<Row>(column: TableColumn<Row>, row: Row, largest: number): HTMLElement {
  const value = column.value(row);
  const element =
      h('td', typeof value === 'number' ? 'number' : '', column.show ? column.show(row) : String(value));
  if (column.style) element.classList.add(column.style);
  if (column.bar) {
    element.classList.add('bar');
    element.style.setProperty('--share', `${Number(value) / (largest || 1) * 100}%`);
  }
  return element;
}

function compare(a: number|string, b: number|string): number {
  return typeof a === 'number' ? a - Number(b) : a.localeCompare(String(b), 'en', {numeric: true});
}

export function table<Row>(given: Row[], offered: Array<TableColumn<Row>>): HTMLElement|undefined {
  if (!given.length) return undefined;
  const rows = [...given];
  const columns = offered.filter((column, i) => !i || rows.some((row) => column.value(row)));
  const body = h('tbody');
  const largest = columns.map(
      (column) => column.bar ? rows.reduce((most, row) => Math.max(most, Number(column.value(row))), 0) : 0);
  let shown = rowsAtOnce;
  const more = button('more', () => {
    shown += rowsAtOnce * 5;
    render();
  });
  const render = () => {
    fill(body, rows.slice(0, shown).map(
        (row) => h('tr', '', columns.map((column, i) => cell(column, row, largest[i])))));
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${count(rows.length - shown)} left)`;
  };

  const headers: HTMLElement[] = columns.map((column, i) => {
    const numeric = typeof column.value(rows[0]) === 'number';
    const sort = () => {
      const now = headers[i].getAttribute('aria-sort');
      const descending = now ? now === 'ascending' : numeric;
      for (const header of headers) header.removeAttribute('aria-sort');
      set(headers[i], {'aria-sort': descending ? 'descending' : 'ascending'});
      rows.sort((a, b) => compare(column.value(a), column.value(b)) * (descending ? -1 : 1));
      render();
    };
    return h('th', {scope: 'col', class: numeric ? 'number' : ''}, button('', sort, column.title));
  });
  render();
  return h('div', 'table', h('table', '', h('thead', '', h('tr', '', headers)), body), more);
}
