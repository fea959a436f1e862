import type { Line } from '../model.js';
import type { Row } from './difference.js';
import { element } from './dom.js';
import type { Highlights } from './highlights.js';
import { rowView } from './row-view.js';

/** As in the style sheet. */
const ROW_HEIGHT = 18;
const SPARE_ROWS = 10;
const ROWS_ABOVE_TARGET = 3;
const RULER_MARKS = 150;

/** A pane of code with a cursor. Only the rows in sight are in the document, so length costs nothing. */
export class Listing {
  rows: readonly Row[] = [];
  private cursor = -1;
  /** The place among its row's words of the one that Enter highlights. */
  private word = -1;
  /** The source line whose code is marked. */
  private followed: string | undefined;
  private readonly sheet = element('div', 'sheet');
  private readonly ruler = element('div', 'ruler');

  constructor(
    readonly view: HTMLElement,
    private readonly highlights: Highlights | undefined,
    private readonly onCursor: (from: Listing, line: Line) => void,
  ) {
    view.append(this.sheet);
    view.after(this.ruler);
    view.addEventListener('scroll', () => this.draw());
    view.addEventListener('click', (event) => this.click(event));
    view.addEventListener('keydown', (event) => this.press(event));
    new ResizeObserver(() => this.draw()).observe(view);
  }

  /** The name of the block that the cursor is in. */
  get block(): string | undefined {
    return this.rows.findLast(({ line }, place) => place <= this.cursor && line.label)?.line.label?.name;
  }

  get line(): Line | undefined {
    return this.rows[this.cursor]?.line;
  }

  /** Keeps the instruction under the cursor where it is on the screen. Says whether that is still there. */
  show(rows: readonly Row[], whenEmpty: string): boolean {
    const key = this.line?.key;
    const offset = this.cursor * ROW_HEIGHT - this.view.scrollTop;
    this.rows = rows;
    this.cursor = rows.findLastIndex(({ line }) => line.key === key);
    this.word = -1;
    this.sheet.dataset.empty = whenEmpty;
    this.sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
    if (this.cursor >= 0) this.view.scrollTop = this.cursor * ROW_HEIGHT - offset;
    this.refresh();
    return this.cursor >= 0;
  }

  /** Takes away the cursor. */
  release(): void {
    this.cursor = -1;
    this.follow(undefined);
  }

  refresh(): void {
    this.draw();
    this.drawRuler();
  }

  /** Marks the code of a source line. */
  follow(source: string | undefined): void {
    this.followed = source;
    this.draw();
  }

  /** Scrolls to the first such row, unless one is in sight. Says whether there is any. */
  reveal(isWanted: (row: Row) => boolean): boolean {
    const { first, count } = this.inSight();
    if (this.rows.slice(first, first + count).some(isWanted)) return true;
    const place = this.rows.findIndex(isWanted);
    if (place >= 0) this.scrollTo(place);
    return place >= 0;
  }

  /** Moves the cursor to the next such row, going round at the end. Says whether there is any. */
  seek(direction: 1 | -1, isWanted: (row: Row, earlier: Row | undefined) => boolean): boolean {
    const { rows } = this;
    const start = this.cursor < 0 && direction < 0 ? 0 : this.cursor;
    for (let distance = 1; distance <= rows.length; distance++) {
      const place = (start + distance * direction + rows.length) % rows.length;
      if (!isWanted(rows[place], rows[place - 1])) continue;
      const { first, count } = this.inSight();
      if (place < first || place >= first + count) this.scrollTo(place);
      this.moveTo(place);
      return true;
    }
    return false;
  }

  private inSight(): { first: number; count: number } {
    const { scrollTop, clientHeight } = this.view;
    return { first: Math.ceil(scrollTop / ROW_HEIGHT), count: Math.floor(clientHeight / ROW_HEIGHT) - 1 };
  }

  private scrollTo(place: number): void {
    this.view.scrollTop = (place - ROWS_ABOVE_TARGET) * ROW_HEIGHT;
    this.draw();
  }

  private moveTo(place: number, word: number = -1): void {
    if (this.rows.length === 0) return;
    const { view } = this;
    this.cursor = Math.max(0, Math.min(place, this.rows.length - 1));
    this.word = word;
    const top = this.cursor * ROW_HEIGHT;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + ROW_HEIGHT - view.clientHeight));
    this.onCursor(this, this.rows[this.cursor].line);
    this.draw();
  }

  private wordViews(): Element[] {
    return [...this.sheet.querySelectorAll('.cursor .word')];
  }

  private moveToWord(direction: 1 | -1): void {
    if (this.cursor < 0) this.moveTo(this.inSight().first);
    this.moveTo(this.cursor, this.word);
    this.word = Math.max(0, Math.min(this.word + direction, this.wordViews().length - 1));
    this.draw();
    this.wordViews()[this.word]?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  /** Unless a word has been chosen, it is the row's first value. */
  private highlightWord(): void {
    const word =
      this.wordViews()[this.word] ??
      this.sheet.querySelector('.cursor .note .value') ??
      this.sheet.querySelector('.cursor .value');
    if (word?.textContent) this.highlights?.toggle(word.textContent);
  }

  private press(event: KeyboardEvent): void {
    const { first, count } = this.inSight();
    const moveBy = (rows: number): void => this.moveTo(this.cursor < 0 ? first : this.cursor + rows);
    const actions: Record<string, (() => void) | undefined> = {
      ArrowUp: () => moveBy(-1),
      ArrowDown: () => moveBy(1),
      PageUp: () => moveBy(-count),
      PageDown: () => moveBy(count),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(this.rows.length),
      ArrowLeft: this.highlights && (() => this.moveToWord(-1)),
      ArrowRight: this.highlights && (() => this.moveToWord(1)),
      Enter: () => this.highlightWord(),
    };
    const action = actions[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  private click({ target, clientY }: MouseEvent): void {
    // Drawing would drop text that has just been selected for copying.
    if (getSelection()?.isCollapsed === false) return;
    const place = Math.floor((clientY - this.sheet.getBoundingClientRect().top) / ROW_HEIGHT);
    const word = (target as Element).closest('.word')?.textContent;
    if (place < this.rows.length) this.moveTo(place);
    if (word) this.highlights?.toggle(word);
  }

  private draw(): void {
    const { first, count } = this.inSight();
    const start = Math.max(0, first - SPARE_ROWS);
    const views = this.rows.slice(start, first + count + SPARE_ROWS).map((row) => {
      const view = rowView(row, this.highlights);
      if (this.followed !== undefined && row.line.source === this.followed) view.classList.add('followed');
      return view;
    });
    const current = views[this.cursor - start];
    const id = `${this.view.id}-${this.cursor}`;
    if (current) Object.assign(current, { id, ariaSelected: 'true' }).classList.add('cursor');
    current?.querySelectorAll('.word')[this.word]?.classList.add('chosen');
    this.view.setAttribute('aria-activedescendant', current ? id : '');
    this.sheet.style.paddingTop = `${start * ROW_HEIGHT}px`;
    // The sheet stays scrolled sideways when its longest row goes out of sight.
    this.sheet.style.minWidth = `calc(100% + ${this.view.scrollLeft}px)`;
    this.sheet.replaceChildren(...views);
  }

  /** Shows beside the scroll bar where the changes and highlights are. */
  private drawRuler(): void {
    const marks = new Map<number, string>();
    const markOf = (place: number): number => Math.floor((place * RULER_MARKS) / this.rows.length);
    for (const [place, { change }] of this.rows.entries()) if (change) marks.set(markOf(place), change);
    for (const [place, { line }] of this.rows.entries()) {
      const colour = this.highlights?.colourOfLine(line);
      if (colour) marks.set(markOf(place), colour);
    }
    const views = [...marks].map(([mark, kind]) => {
      const view = element('i', kind);
      view.style.top = `${(100 * mark) / RULER_MARKS}%`;
      return view;
    });
    this.ruler.style.maxHeight = this.sheet.style.height;
    this.ruler.replaceChildren(...views);
  }
}
