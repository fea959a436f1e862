import type { PackedFunction } from '../model.js';
import { exploration } from './data.js';
import { byId, element } from './dom.js';
import { Explorer } from './explorer.js';
import { listenForKeys } from './keys.js';

const GROUPS: Readonly<Record<string, (entry: PackedFunction) => boolean>> = {
  Compiled: ({ origin, bytes }) => origin === 'source' && bytes !== undefined,
  'Made by the compiler': ({ origin, bytes }) => origin === 'compiler' && bytes !== undefined,
  'Inlined or unused': ({ bytes }) => bytes === undefined,
};

const explorer = new Explorer();
const chooser = byId<HTMLSelectElement>('function');

function fillChooser(): void {
  for (const [label, belongs] of Object.entries(GROUPS)) {
    const group = Object.assign(element('optgroup', ''), { label });
    for (const [index, entry] of exploration.functions.entries())
      if (belongs(entry)) group.append(new Option(entry.name, String(index)));
    if (group.hasChildNodes()) chooser.append(group);
  }
  chooser.value = [...chooser.options].find(({ text }) => text === 'main')?.value ?? chooser.value;
  chooser.onchange = () => explorer.showFunction(Number(chooser.value));
}

function connectControls(): void {
  const find = byId<HTMLInputElement>('find');
  find.oninput = () => find.removeAttribute('aria-invalid');
  find.onkeydown = ({ key }) => {
    if (key === 'Enter' && find.value !== '') find.ariaInvalid = String(!explorer.panes.find(find.value));
  };
  byId('show-removed').onchange = () => explorer.showStep();
  byId('show-help').onclick = () => byId<HTMLDialogElement>('help').showModal();
  byId('theme').onclick = () => {
    const { style } = document.documentElement;
    const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
    style.colorScheme = style.colorScheme === '' ? other : '';
  };
}

/** The address ends in `#FUNCTION/STEP`, so that reloading keeps the place. */
function showAddressed(): void {
  const [, index, step] = /^#(\d+)\/(\d+)$/.exec(location.hash)?.map(Number) ?? [];
  if (index in exploration.functions) explorer.showFunction(index, step);
  else if (chooser.length > 0) explorer.showFunction(Number(chooser.value));
  else byId('code-title').textContent = 'The program defines no function';
}

document.title = `${exploration.title} · Muster explorer`;
byId('title').textContent = exploration.title;
byId('settings').textContent = exploration.settings;
fillChooser();
connectControls();
listenForKeys(explorer);
window.onhashchange = showAddressed;
showAddressed();
byId('passes').focus();
