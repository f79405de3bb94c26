// Unpacks the run that the page carries, and shows it.

import {App} from './app';
import {Pack} from './data/pack';
import {Run} from './data/run';
import {fill, h} from './dom';
import {followSystemTheme} from './theme';

async function start(): Promise<void> {
  followSystemTheme();
  const packed = document.getElementById('pack')!.textContent!;
  fill(document.body, h('p', 'status', 'Opening the report…'));
  new App(new Run(await Pack.inflate(packed)));
  document.body.dataset.ready = String(Math.round(performance.now()));
}

start().catch((error: unknown) => {
  fill(document.body,
       h('p', 'status', 'This report cannot be shown: the file is damaged, or the browser is from ',
         `before mid-2023. (${String(error)})`));
  throw error;
});
