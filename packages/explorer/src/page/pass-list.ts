import type { History } from '../model.js';
import { isChange } from './data.js';
import { byId, element } from './dom.js';

/** How many instructions a step added or took away. */
function growthView(history: History, step: number): HTMLElement {
  const [before, after] = [step - 1, step].map((each) => history.versions[history.steps[each]?.version]);
  if (!isChange(history, step)) return element('span', 'growth');
  if (!before) return element('span', 'growth', String(after.instructions));
  const growth = after.instructions - before.instructions;
  if (growth === 0) return element('span', 'growth', '±0');
  return element(
    'span',
    `growth ${growth > 0 ? 'more' : 'fewer'}`,
    `${growth > 0 ? '+' : '−'}${Math.abs(growth)}`,
  );
}

function stepView(history: History, step: number, longest: number): HTMLElement {
  const { pass, milliseconds, isOnModule, isNested } = history.steps[step];
  const time = element('span', 'time', step === 0 ? '' : milliseconds.toFixed(2));
  time.style.setProperty('--share', `${Math.min(100, (100 * milliseconds) / longest)}%`);
  const view = element('div', 'step', element('span', 'pass', pass), growthView(history, step), time);
  view.classList.toggle('idle', !isChange(history, step));
  view.classList.toggle('nested', isNested);
  view.classList.toggle('on-module', isOnModule);
  const remarks = [
    isChange(history, step) ? '' : ' changed nothing',
    isOnModule ? ' (timed over all functions)' : '',
  ];
  return Object.assign(view, { id: `step-${step}`, role: 'option', title: pass + remarks.join('') });
}

/** The passes that ran on a function, with what each did to its size and how long it took. */
export class PassList {
  private readonly view = byId('passes');
  private steps: HTMLElement[] = [];
  private chosen = 0;

  constructor(private readonly onChoose: (step: number) => void) {
    this.view.addEventListener('keydown', (event) => this.press(event));
  }

  show(history: History): void {
    const ownTimes = history.steps.map(({ milliseconds, isOnModule }) => (isOnModule ? 0 : milliseconds));
    const longest = Math.max(...ownTimes);
    this.steps = history.steps.map((_, step) => stepView(history, step, longest));
    for (const [step, view] of this.steps.entries()) view.onclick = () => this.onChoose(step);
    this.view.replaceChildren(...this.steps);
    byId('total-time').textContent = `${ownTimes.reduce((sum, time) => sum + time).toFixed(1)} ms`;
  }

  mark(chosen: number, base: number | undefined): void {
    this.chosen = chosen;
    for (const [step, view] of this.steps.entries()) {
      view.ariaSelected = String(step === chosen);
      view.classList.toggle('base', step === base);
    }
    const { id, offsetTop, offsetHeight } = this.steps[chosen];
    const { scrollTop, clientHeight } = this.view;
    this.view.setAttribute('aria-activedescendant', id);
    this.view.scrollTop = Math.min(offsetTop, Math.max(scrollTop, offsetTop + offsetHeight - clientHeight));
  }

  private press(event: KeyboardEvent): void {
    const shown = [...this.steps.keys()].filter((step) => this.steps[step].offsetHeight > 0);
    const targets: Record<string, number | undefined> = {
      ArrowUp: shown.findLast((step) => step < this.chosen),
      ArrowDown: shown.find((step) => step > this.chosen),
      Home: shown[0],
      End: shown.at(-1),
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    this.onChoose(target);
  }
}
