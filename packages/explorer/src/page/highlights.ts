import type { Line } from '../model.js';
import { byId, element } from './dom.js';
import { mentions } from './words.js';

const COLOURS = ['tint-0', 'tint-1', 'tint-2', 'tint-3', 'tint-4'];

/** The words that stand out in every pane, each in its own colour, and their buttons in the page's header. */
export class Highlights {
  /** From the oldest to the newest. */
  private readonly colours = new Map<string, string>();

  constructor(private readonly onChange: () => void) {}

  get words(): string[] {
    return [...this.colours.keys()];
  }

  colourOf(word: string): string | undefined {
    return this.colours.get(word);
  }

  /** That of the newest word that it mentions. */
  colourOfLine(line: Line): string | undefined {
    return [...this.colours].findLast(([word]) => mentions(line, word))?.[1];
  }

  /** When the colours run out, the oldest word gives up its own. */
  toggle(word: string): void {
    if (!this.colours.delete(word)) {
      if (this.colours.size === COLOURS.length) this.colours.delete(this.words[0]);
      const taken = [...this.colours.values()];
      this.colours.set(word, COLOURS.find((colour) => !taken.includes(colour)) as string);
    }
    this.changed();
  }

  clear(): void {
    this.colours.clear();
    this.changed();
  }

  private changed(): void {
    const buttons = [...this.colours].map(([word, colour]) => {
      const button = element('button', `chip ${colour}`, `${word} ×`);
      button.ariaLabel = `Stop highlighting ${word}`;
      button.onclick = () => this.toggle(word);
      return button;
    });
    byId('chips').replaceChildren(...buttons);
    this.onChange();
  }
}
