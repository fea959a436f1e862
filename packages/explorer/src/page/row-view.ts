import { keptWords, type Row } from './difference.js';
import { element } from './dom.js';
import type { Highlights } from './highlights.js';
import { canHighlight, type Word, wordsIn } from './words.js';

const SIGNS = { added: '+', removed: '−', none: ' ' };

function wordView(word: Word, highlights: Highlights, isEdited: boolean): HTMLElement {
  const view = element('span', word.kind, word.text);
  const colour = highlights.colourOf(word.text);
  if (canHighlight(word)) view.classList.add('word');
  if (colour) view.classList.add('lit', colour);
  if (isEdited) view.classList.add('edited');
  return view;
}

function codeViews({ line, partner }: Row, highlights: Highlights): HTMLElement[] {
  const words = wordsIn(line.text);
  const kept = partner && keptWords(words, wordsIn(partner.text));
  const views = words.map((word, place) => wordView(word, highlights, kept?.has(place) === false));
  const code = element('span', 'text', ...views);
  if (line.note === undefined) return [code];
  return [
    code,
    element('span', 'note', ...wordsIn(line.note).map((word) => wordView(word, highlights, false))),
  ];
}

/** Without highlights the line is plain text, as the source is: its names need not be the IR's. */
export function rowView(row: Row, highlights: Highlights | undefined): HTMLElement {
  const { line, change } = row;
  const view = element(
    'div',
    'row',
    element('span', 'margin', line.margin ?? SIGNS[change ?? 'none']),
    ...(line.bytes === undefined ? [] : [element('span', 'bytes', line.bytes)]),
    ...(highlights
      ? codeViews(row, highlights)
      : [element('span', line.source ? 'text' : 'comment', line.text)]),
  );
  const colour = highlights?.colourOfLine(line);
  view.role = 'option';
  if (change) view.classList.add(change);
  if (line.label) view.classList.add('label');
  if (colour) view.classList.add('mentions', colour);
  return view;
}
