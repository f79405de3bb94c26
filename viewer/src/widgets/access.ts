// Where in memory a row of work-items goes, in one request and in the next iterations.

import type {AccessFigures, SourceProfile} from '../data/content';
import {Child, h, svg} from '../dom';

const size = {width: 720, left: 76, row: 14, gap: 6};
const bankBytes = 4;
const mostBoxes = 48;

function picture(height: number, label: string, caption: string, ...parts: Child[]): Child {
  return h('figure', '',
           svg('svg', {'viewBox': `0 0 ${size.width} ${height}`, 'role': 'img', 'aria-label': label}, parts),
           h('figcaption', 'muted', caption));
}

/** A column for each bank, with a block for each word that it must serve. */
function bankPicture(access: AccessFigures, banks: number): Child {
  const words = new Set(access.picture[0].filter((offset) => offset >= 0).flatMap((offset) => {
    return Array.from({length: Math.ceil(access.bytes / bankBytes)}, (_, i) => Math.floor(offset / bankBytes) + i);
  }));
  const depths = new Array<number>(banks).fill(0);
  for (const word of words) depths[word % banks]++;
  const step = Math.min(size.row, 96 / Math.max(...depths));
  const height = step * Math.max(...depths);
  const width = size.width / banks;
  return picture(height, access.summary, `One request, over the ${banks} banks. A bank serves one block at a time.`,
                 depths.map((depth, bank) => [
                   svg('rect', {class: 'fetched', x: bank * width, y: 0, width: width - 2, height}),
                   Array.from({length: depth}, (_, i) => svg('rect', {
                     class: 'used', x: bank * width, y: height - (i + 1) * step, width: width - 2, height: step * 0.8,
                   })),
                 ]));
}

/** A box for each sector or cache line that is touched, in order, with a gap where some are skipped. */
function linePicture(access: AccessFigures, fetch: number): Child {
  const pieces = (offset: number) => {
    const first = Math.floor(offset / fetch);
    return Array.from({length: Math.ceil((offset + access.bytes) / fetch) - first}, (_, i) => first + i);
  };
  const rows = access.picture.map((row) => row.filter((offset) => offset >= 0));
  const all = [...new Set(rows.flat().flatMap(pieces))].sort((a, b) => a - b);
  const shown = all.slice(0, mostBoxes);
  const gaps = shown.filter((piece, i) => i > 0 && piece > shown[i - 1] + 1).length;
  const width = Math.min(2 * fetch, (size.width - size.left - gaps * size.gap) / shown.length);
  const starts = new Map<number, number>();
  let x = size.left;
  shown.forEach((piece, i) => {
    if (i > 0) x += width + (piece > shown[i - 1] + 1 ? size.gap : 0);
    starts.set(piece, x);
  });
  const drawn = rows.map((row, i) => {
    const box = {y: i * size.row + 1, height: size.row - 3};
    const touched = [...new Set(row.flatMap(pieces))].filter((piece) => starts.has(piece));
    const used = [...new Set(row)].flatMap((offset) => pieces(offset).filter((piece) => starts.has(piece)).map((piece) => {
      const [from, to] = [Math.max(0, offset - piece * fetch), Math.min(fetch, offset + access.bytes - piece * fetch)];
      return svg('rect', {
        class: 'used', x: starts.get(piece)! + from / fetch * width, width: Math.max(1, (to - from) / fetch * width - 0.5), ...box,
      });
    }));
    return [
      svg('text', {x: 0, y: box.y + 9}, rows.length > 1 ? `iteration ${i ? `+${i}` : 'k'}` : 'a request'),
      touched.map((piece) => svg('rect', {class: 'fetched', x: starts.get(piece), width: width - 0.5, ...box})),
      used,
    ];
  });
  const rest = all.length > shown.length ? ` These are the first ${shown.length} of ${all.length}.` : '';
  return picture(rows.length * size.row, access.summary,
                 `A box is ${fetch} bytes that are fetched; the dark part is what ${access.picture[0].length} ` +
                     `neighbouring work-items use. A gap stands for skipped memory.${rest}`,
                 drawn);
}

export function accessPicture(access: AccessFigures, profile: SourceProfile): Child {
  if (!access.picture.length) return undefined;
  return access.space === 'local' && profile.banks ? bankPicture(access, profile.banks) :
                                                     linePicture(access, profile.fetchBytes);
}
