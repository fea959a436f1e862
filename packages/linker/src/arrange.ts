import { type Chunk, CompileError, type SectionKind } from '@muster/core-ir';
import { boundNames, namedSections } from '@muster/core-ir/internal';

/** `code` is executable, `constants` is read-only once linked, and `variables` is writable. */
export type SegmentKind = 'code' | 'constants' | 'variables';

const SEGMENT_OF_SECTION: Readonly<Record<SectionKind, SegmentKind>> = {
  text: 'code',
  rodata: 'constants',
  relro: 'constants',
  data: 'variables',
  bss: 'variables',
};

/** Processors look for their vector table at the very start of an image. */
const VECTOR_SECTION = '.vectors';

/** The order within a segment. Zeroes come late, so that they need not be stored. */
enum Rank {
  Vectors,
  Stored,
  Zeroed,
  Preserved,
}

/** Whether a variable is to keep its value through a reset, so that start-up code must neither set nor clear it. */
export function isPreserved({ sectionName = '' }: Chunk): boolean {
  return /^\.noinit($|\.)/.test(sectionName);
}

function rankOf(chunk: Chunk): Rank {
  if (chunk.sectionName === VECTOR_SECTION) return Rank.Vectors;
  if (isPreserved(chunk)) return Rank.Preserved;
  return chunk.section === 'bss' ? Rank.Zeroed : Rank.Stored;
}

/** The segment that allows all that a section's members need. None is both writable and executable. */
function segmentFor(members: readonly Chunk[]): SegmentKind | undefined {
  const needed = new Set(members.map(({ section }) => SEGMENT_OF_SECTION[section]));
  if (needed.has('code')) return needed.has('variables') ? undefined : 'code';
  return needed.has('variables') ? 'variables' : 'constants';
}

function refuseBoundsOf(section: string, chunks: readonly Chunk[]): void {
  const bounds = boundNames(section);
  if (chunks.some(({ relocations }) => relocations.some(({ symbol }) => bounds.includes(symbol))))
    throw new CompileError(
      `the section ${section} has both functions and variables, which cannot lie together`,
    );
}

/** Sorts chunks into segments, keeping each named section together. */
export function arrange(chunks: readonly Chunk[]): Record<SegmentKind, Chunk[]> {
  const placed = chunks
    .filter(({ sectionName }) => sectionName === undefined)
    .map((chunk) => ({ chunk, segment: SEGMENT_OF_SECTION[chunk.section], rank: rankOf(chunk) }));
  for (const [section, members] of namedSections(chunks)) {
    const shared = section === VECTOR_SECTION ? 'code' : segmentFor(members);
    if (shared === undefined) refuseBoundsOf(section, chunks);
    for (const chunk of members)
      placed.push({ chunk, segment: shared ?? SEGMENT_OF_SECTION[chunk.section], rank: rankOf(chunk) });
  }
  const segments: Record<SegmentKind, Chunk[]> = { code: [], constants: [], variables: [] };
  for (const { chunk, segment } of placed.sort((a, b) => a.rank - b.rank)) segments[segment].push(chunk);
  return segments;
}
