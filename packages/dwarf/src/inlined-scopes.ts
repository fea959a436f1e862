import type { ByteRange, InlinedCall } from '@muster/core-ir';
import type { DescribedFunction } from './source-files.js';

/** The code of one inlined call, with that of the calls inside it. */
export interface InlinedScope extends InlinedCall {
  readonly ranges: ByteRange[];
  readonly children: InlinedScopes;
}

/** By callee and place, so the copies that unrolling makes of a call are one scope. */
export type InlinedScopes = Map<string, InlinedScope>;

export function inlinedScopes({ lines: { rows }, size }: DescribedFunction): InlinedScopes {
  const outermost: InlinedScopes = new Map();
  for (const [index, { start, inlinedCalls }] of rows.entries()) {
    const end = rows[index + 1]?.start ?? size;
    let siblings = outermost;
    for (const call of inlinedCalls) {
      const key = JSON.stringify(call);
      const scope: InlinedScope = siblings.get(key) ?? { ...call, ranges: [], children: new Map() };
      siblings.set(key, scope);
      const adjoining = scope.ranges.at(-1)?.end === start ? scope.ranges.pop() : undefined;
      scope.ranges.push({ start: adjoining?.start ?? start, end });
      siblings = scope.children;
    }
  }
  return outermost;
}
