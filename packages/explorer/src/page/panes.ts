import type { History, Line } from '../model.js';
import type { Row } from './difference.js';
import { byId } from './dom.js';
import { GraphView } from './graph-view.js';
import { Highlights } from './highlights.js';
import { Listing } from './listing.js';
import { mentions } from './words.js';

export function plainRows(lines: readonly Line[]): Row[] {
  return lines.map((line) => ({ line }));
}

/** The views of one function, each of which follows the cursor and the highlights of the others. */
export class Panes {
  readonly highlights = new Highlights(() => this.showHighlights());
  readonly code = new Listing(byId('code'), this.highlights, (from, line) => this.follow(from, line));
  private readonly assembly = new Listing(byId('assembly'), this.highlights, (from, line) =>
    this.follow(from, line),
  );
  private readonly source = new Listing(byId('source'), undefined, (from, line) => this.follow(from, line));
  private readonly graph = new GraphView(this.highlights, (block) => this.goToBlock(block));
  private readonly listings = [this.code, this.assembly, this.source];
  /** The one on which the graph is centred. */
  private block: string | undefined;

  showFunction({ assembly, source }: History): void {
    for (const { view } of this.listings) view.scrollTo(0, 0);
    this.clear();
    const widest = assembly.reduce((most, { bytes = '' }) => Math.max(most, bytes.length), 0);
    this.assembly.view.style.setProperty('--bytes', `${widest}ch`);
    this.assembly.show(
      plainRows(assembly),
      'No code of its own is left: it was inlined, or nothing uses it.',
    );
    this.source.show(plainRows(source), 'None of it comes from the input files.');
  }

  /** Stays at the cursor. Without one, it goes to what is highlighted, or else to the first change. */
  showCode(rows: readonly Row[]): void {
    const { code } = this;
    const isAtCursor = code.show(rows, 'The function is gone.');
    if (!isAtCursor && !code.reveal((row) => this.isHighlighted(row)))
      code.reveal(({ change }) => change !== undefined);
    this.block = code.block ?? this.blockOfFirstChange();
    this.graph.show(rows, this.block);
  }

  seekChange(direction: 1 | -1): void {
    this.code.seek(direction, ({ change }, earlier) => change !== undefined && earlier?.change === undefined);
  }

  seekHighlight(direction: 1 | -1): void {
    const listing = document.activeElement === this.assembly.view ? this.assembly : this.code;
    listing.seek(direction, (row) => this.isHighlighted(row));
  }

  /** Goes to the next line with some text, and highlights that if it is a whole word. Says whether there is any. */
  find(text: string): boolean {
    const has = ({ line }: Row): boolean => `${line.text} ${line.note ?? ''}`.includes(text);
    const isWord = ({ line }: Row): boolean => mentions(line, text);
    for (const listing of [this.code, this.assembly]) {
      if (!listing.seek(1, listing.rows.some(isWord) ? isWord : has)) continue;
      if (listing.rows.some(isWord) && !this.highlights.colourOf(text)) this.highlights.toggle(text);
      return true;
    }
    return false;
  }

  clear(): void {
    for (const listing of this.listings) listing.release();
    this.highlights.clear();
  }

  private isHighlighted({ line }: Row): boolean {
    return this.highlights.colourOfLine(line) !== undefined;
  }

  private blockOfFirstChange(): string | undefined {
    const { rows } = this.code;
    const first = rows.findIndex(({ change }) => change);
    return rows.findLast(({ line, change }, place) => place <= first && line.label && change !== 'removed')
      ?.line.label?.name;
  }

  private showHighlights(): void {
    const newest = this.highlights.words.at(-1);
    for (const listing of [this.code, this.assembly]) {
      listing.refresh();
      if (newest !== undefined) listing.reveal(({ line }) => mentions(line, newest));
    }
    this.graph.show(this.code.rows, this.block);
  }

  private follow(from: Listing, { source, label }: Line): void {
    const isAkin = ({ line }: Row): boolean =>
      label ? line.label?.name === label.name : source !== undefined && line.source === source;
    for (const listing of this.listings) {
      listing.follow(source);
      if (listing !== from) listing.reveal(isAkin);
    }
    this.block = from.block ?? this.block;
    this.graph.centreOn(this.block);
  }

  private goToBlock(block: string): void {
    this.code.seek(1, ({ line, change }) => line.label?.name === block && change !== 'removed');
    this.code.view.focus({ preventScroll: true });
  }
}
