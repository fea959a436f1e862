import type { History, PackedFunction } from '../model.js';
import { exploration, isChange, linesAfter, unpack } from './data.js';
import { differenceOf, type Row } from './difference.js';
import { byId, counted } from './dom.js';
import { Panes, plainRows } from './panes.js';
import { PassList } from './pass-list.js';

/** Which function and pass are shown, and what they are compared with. */
export class Explorer {
  readonly panes = new Panes();
  private readonly passes = new PassList((step) => this.showStep(step));
  private wanted: PackedFunction | undefined;
  private history: History | undefined;
  private step = 0;
  /** The step that the others are compared with, in place of the one before each. */
  private base: number | undefined;

  async showFunction(index: number, step: number = 0): Promise<void> {
    const chosen = exploration.functions[index];
    this.wanted = chosen;
    const history = await unpack(chosen);
    if (this.wanted !== chosen) return;
    this.history = history;
    this.base = undefined;
    byId<HTMLSelectElement>('function').value = String(index);
    byId('assembly-summary').textContent = chosen.bytes === undefined ? '' : counted(chosen.bytes, 'byte');
    this.passes.show(history);
    this.panes.showFunction(history);
    this.showStep(step in history.steps ? step : 0);
  }

  showStep(step: number = this.step): void {
    const { history, base } = this;
    if (!history) return;
    this.step = step;
    const { rows, outcome } = this.compare(history, base ?? step - 1);
    const { instructions } = history.versions[history.steps[step].version];
    const { pass } = history.steps[step];
    byId('code-title').textContent = step === 0 ? pass : `after ${pass}`;
    byId('code-summary').textContent = [counted(instructions, 'instruction'), ...outcome].join(' · ');
    this.passes.mark(step, base);
    this.panes.showCode(rows);
    const index = exploration.functions.indexOf(this.wanted as PackedFunction);
    window.history.replaceState(null, '', `#${index}/${step}`);
  }

  /** Passes over those that changed nothing. */
  moveStep(direction: 1 | -1): void {
    const { history } = this;
    let step = this.step + direction;
    while (history?.steps[step] && !isChange(history, step)) step += direction;
    if (history?.steps[step]) this.showStep(step);
  }

  toggleBase(): void {
    this.base = this.base === undefined ? this.step : undefined;
    this.showStep();
  }

  private compare(history: History, other: number): { rows: Row[]; outcome: string[] } {
    const lines = linesAfter(history, this.step);
    if (other < 0) return { rows: plainRows(lines), outcome: [] };
    const [before, after] = [other, this.step].map((step) => history.versions[history.steps[step].version]);
    const since = this.base === undefined ? '' : ` since ${history.steps[other].pass}`;
    if (before === after) return { rows: plainRows(lines), outcome: [`no change${since}`] };
    if ((before.form === 'machine') !== (after.form === 'machine'))
      return { rows: plainRows(lines), outcome: ['IR and machine code are not compared'] };
    const rows = differenceOf(linesAfter(history, other), lines);
    const count = (kind: Row['change']): number => rows.filter(({ change }) => change === kind).length;
    return {
      rows: byId<HTMLInputElement>('show-removed').checked
        ? rows
        : rows.filter(({ change }) => change !== 'removed'),
      outcome: [`+${count('added')} −${count('removed')} lines${since}`],
    };
  }
}
