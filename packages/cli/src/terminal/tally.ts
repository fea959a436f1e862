import { printError } from './streams.js';
/** Prints amounts by name on standard error, the largest first, with each one's share and the total. */
export function printTally(unit: string, amounts: Iterable<readonly [string, number]>): void {
  const rows = [...amounts].filter(([, amount]) => amount > 0).sort((a, b) => b[1] - a[1]);
  const total = rows.reduce((sum, [, amount]) => sum + amount, 0);
  const width = Math.max(unit.length, `${total}`.length);
  const line = (amount: string, share: string, name: string): string =>
    `${amount.padStart(width)} ${share.padStart(7)}  ${name}`;
  const lines = rows.map(([name, amount]) =>
    line(`${amount}`, `${((100 * amount) / total).toFixed(1)}%`, name),
  );
  printError([line(unit, 'share', 'name'), ...lines, line(`${total}`, '', 'total')].join('\n'));
}
