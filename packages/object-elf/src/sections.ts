import type { Chunk, ObjectCode, SectionKind } from '@muster/core-ir';
import { SectionFlag, SectionType } from './elf/elf-file.js';

/** The chunks that share an output section. */
export interface ChunkGroup {
  readonly name: string;
  readonly type: number;
  readonly flags: number;
  readonly chunks: readonly Chunk[];
}

const { alloc, write, execute } = SectionFlag;

const STANDARD_SECTIONS: Readonly<Record<SectionKind, { name: string; flags: number }>> = {
  text: { name: '.text', flags: alloc | execute },
  rodata: { name: '.rodata', flags: alloc },
  relro: { name: '.data.rel.ro', flags: alloc | write },
  data: { name: '.data', flags: alloc | write },
  bss: { name: '.bss', flags: alloc | write },
};

/** Linkers tell these kinds of section by type, and compilers choose the type by name. */
const TYPES_BY_NAME: readonly (readonly [RegExp, number])[] = [
  [/^\.init_array($|\.)/, SectionType.initArray],
  [/^\.fini_array($|\.)/, SectionType.finiArray],
  [/^\.preinit_array($|\.)/, SectionType.preinitArray],
  [/^\.note($|\.)/, SectionType.note],
];

/** A common symbol has no section: the linker merges it with its namesakes and finds it room. */
export function isCommon(chunk: Chunk): boolean {
  return chunk.linkage === 'common' && chunk.section === 'bss' && chunk.sectionName === undefined;
}

/** Sorts chunks into sections. With `separate`, each gets its own, so that a linker can drop unused ones. */
export function groupChunks(code: ObjectCode, separate: boolean): ChunkGroup[] {
  const members = new Map<string, Chunk[]>();
  for (const chunk of [...code.functions, ...code.data]) {
    if (isCommon(chunk)) continue;
    const standard = STANDARD_SECTIONS[chunk.section].name;
    const name = chunk.sectionName ?? (separate ? `${standard}.${chunk.name}` : standard);
    const chunks = members.get(name);
    if (chunks === undefined) members.set(name, [chunk]);
    else chunks.push(chunk);
  }
  return [...members].map(([name, chunks]) => ({
    name,
    type: sectionType(name, chunks),
    flags: chunks.reduce((flags, chunk) => flags | STANDARD_SECTIONS[chunk.section].flags, 0),
    chunks,
  }));
}

function sectionType(name: string, chunks: readonly Chunk[]): number {
  const isZeroed = /^\.(bss|noinit)($|\.)/.test(name) && chunks.every((chunk) => chunk.section === 'bss');
  if (isZeroed) return SectionType.nobits;
  return TYPES_BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? SectionType.progbits;
}
