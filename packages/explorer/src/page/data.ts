import type { Exploration, History, Line, PackedFunction } from '../model.js';
import { byId } from './dom.js';

export const exploration: Exploration = JSON.parse(byId('data').textContent ?? '');

export async function unpack({ history }: PackedFunction): Promise<History> {
  const bytes = Uint8Array.from(atob(history), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

export function linesAfter({ lines, versions, steps }: History, step: number): Line[] {
  let index = 0;
  return versions[steps[step].version].strides.map((stride) => {
    index += stride;
    return lines[index];
  });
}

/** The first step counts as a change. */
export function isChange({ steps }: History, step: number): boolean {
  return steps[step].version !== steps[step - 1]?.version;
}
