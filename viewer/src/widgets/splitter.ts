// A handle that sets the height of the pane above it.

import {h} from '../dom';

const keySteps = new Map([['ArrowUp', -40], ['ArrowDown', 40]]);

export function splitter(pane: HTMLElement): HTMLElement {
  const handle = h('div', {'class': 'splitter', 'role': 'separator', 'tabindex': 0, 'aria-label': 'Height of the timeline'});
  const resize = (height: number) => {
    pane.classList.add('sized');
    pane.style.height = `${height}px`;
  };
  let offset = 0;
  handle.addEventListener('pointerdown', (event) => {
    offset = pane.offsetHeight - event.clientY;
    handle.setPointerCapture(event.pointerId);
    event.preventDefault();
  });
  handle.addEventListener('pointermove', (event) => {
    if (handle.hasPointerCapture(event.pointerId)) resize(offset + event.clientY);
  });
  handle.addEventListener('keydown', (event) => {
    const step = keySteps.get(event.key);
    if (!step) return;
    event.preventDefault();
    resize(pane.offsetHeight + step);
  });
  return handle;
}
