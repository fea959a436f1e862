import type { Diagnostics } from '../diagnostics/diagnostics.js';
import type { Body } from '../ir/body.js';
import { endsBlock } from '../ir/effects.js';
import { NONE } from '../ir/ids.js';

export function verifyBody(body: Body, diagnostics: Diagnostics): void {
  for (const block of body.blocks()) {
    const last = body.last(block);
    if (last === NONE || !endsBlock(body, last))
      diagnostics.error(body.position(last), 'the block has no terminator');
  }
}
