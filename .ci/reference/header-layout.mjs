import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Has gcc assert that our header gives each typedef, member and constant of another the same type, offset
 * and value. The other's own names get a prefix, so that both can be included.
 * @type {(ours: string, theirs: string, scratch: string) => void}
 */
export function compareHeaders(ours, theirs, scratch) {
  const text = readFileSync(theirs, 'utf8').replace(/\/\/.*/g, '');
  const all = (pattern, within = text) => [...within.matchAll(pattern)];
  // The two headers' structs are different types to C, so the other's members point at ours.
  const renamed = text
    .replace(/\b(_?Mu(?!VM\b|Ctx\b|IRBuilder\b)\w+|MU_\w+)/g, 'their$1')
    .replace(/^struct Mu/gm, 'struct theirMu');
  const sameType = (a, b) => `__builtin_types_compatible_p(__typeof__(${a}), __typeof__(${b}))`;
  const members = all(/^struct (\w+) \{([^}]*)\}/gm).flatMap(([, name, body]) => [
    `sizeof(${name}) == sizeof(struct their${name})`,
    ...all(/\(\*(\w+)\)/g, body).flatMap(([, member]) => [
      `offsetof(${name}, ${member}) == offsetof(struct their${name}, ${member})`,
      sameType(`((${name} *)0)->${member}`, `((struct their${name} *)0)->${member}`),
    ]),
  ]);
  const facts = [
    ...members,
    ...all(/^typedef (?!struct).*?(Mu\w+);/gm).map(([, name]) => sameType(name, `their${name}`)),
    ...all(/#define (MU_\w+)/g).map(([, name]) => `${name} == their${name}`),
  ];
  if (members.length !== 3 + 2 * 173) throw new Error(`found ${members.length} facts about members`);
  const assertions = facts.map((fact) => `_Static_assert(${fact}, "");`);
  const file = join(scratch, 'layout.c');
  writeFileSync(file, ['#include <stddef.h>', `#include "${ours}"`, renamed, ...assertions].join('\n'));
  execFileSync('gcc', ['-fsyntax-only', file], { stdio: 'pipe' });
}
