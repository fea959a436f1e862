import { type Chunk, CompileError, type Machine, type ObjectCode, type OutputOptions } from '@muster/core-ir';
import { alignUp, boundNames, namedSections } from '@muster/core-ir/internal';
import { type Image, isPreserved, link, withoutUnusedDefaults } from '@muster/linker';

const MAX_IMAGE_SIZE = 2 ** 30;
/** Start-up code copies and clears whole words. */
const WORD = 4;

type Segments = Image['segments'];

/**
 * Memory as it must be from `base` on: code, constants, then variables. With `ram`, the variables live
 * there instead, and the image ends with their initial values. Preserved variables come last, and are no part of it.
 */
export function writeFlatImage(
  code: ObjectCode,
  machine: Machine,
  { base = 0, ram }: OutputOptions,
): Uint8Array {
  const loadAddress = ({ constants, variables }: Segments): number =>
    ram === undefined ? variables.address : alignUp(constants.address + constants.size, WORD);
  let next = base;
  const kept = withoutUnusedDefaults({ ...code, data: withPreservedUnset(code.data) });
  refuseIdleConstructors(kept);
  const linked = link(kept, machine, {
    allocate(kind, size, align) {
      if (kind === 'code' && base % align !== 0) {
        throw new CompileError(`the base address must be a multiple of ${align}`);
      }
      const address =
        kind === 'variables' ? alignUp(ram ?? next, Math.max(align, WORD)) : alignUp(next, align);
      next = address + size;
      if (next > 2 ** (8 * machine.layout.pointerBytes))
        throw new CompileError('the image does not fit in memory');
      return address;
    },
    resolve: (name, placed) => boundaries(placed, loadAddress(placed.segments)).get(name),
  });

  const { segments } = linked;
  const { code: text, constants, variables } = segments;
  const stored =
    ram === undefined ? preservedStart(linked) - variables.address : alignUp(variables.bytes.length, WORD);
  const end = stored === 0 ? constants.address + constants.size : loadAddress(segments) + stored;
  if (end - base > MAX_IMAGE_SIZE) throw new CompileError(`a flat image has at most ${MAX_IMAGE_SIZE} bytes`);
  if (ram !== undefined && ram < end && base < variables.address + variables.size) {
    throw new CompileError('the variables would overlap the image');
  }
  const image = new Uint8Array(end - base);
  image.set(text.bytes);
  image.set(constants.bytes, constants.address - base);
  if (stored > 0) image.set(variables.bytes, loadAddress(segments) - base);
  return image;
}

/** The first starts a word, since start-up code clears the whole word before it. */
function withPreservedUnset(data: readonly Chunk[]): Chunk[] {
  const first = [...namedSections(data.filter(isPreserved)).values()][0]?.[0];
  return data.map((chunk) => {
    if (!isPreserved(chunk)) return chunk;
    if (chunk.relocations.length > 0 || chunk.bytes.some((byte) => byte !== 0))
      throw new CompileError(
        `${chunk.name} has an initial value, but nothing sets the section ${chunk.sectionName}`,
      );
    const align = chunk === first ? Math.max(chunk.align, WORD) : chunk.align;
    return { ...chunk, section: 'bss', bytes: new Uint8Array(), align };
  });
}

/** Where the variables that start-up code must leave alone begin, or else the end of all variables. */
function preservedStart({ placements, segments: { variables } }: Image): number {
  const [, address] = [...placements].find(([chunk]) => isPreserved(chunk) && chunk.section === 'bss') ?? [];
  return address ?? variables.address + variables.size;
}

/** An image has no start-up code but the program's own. */
function refuseIdleConstructors({ functions, data }: ObjectCode): void {
  const sections = namedSections(data);
  const lists = ['.preinit_array', '.init_array'].filter((list) => sections.has(list));
  if (lists.length === 0) return;
  const used = new Set(
    [...functions, ...data].flatMap(({ relocations }) => relocations.map(({ symbol }) => symbol)),
  );
  for (const list of lists) {
    const [start, end] = boundNames(list);
    if (!used.has(start) && !used.has(end))
      throw new CompileError(
        `nothing in the image would run the constructors in ${list}`,
        `have the start-up code call each pointer from ${start} up to ${end}`,
      );
  }
}

/** The symbols by which start-up code finds what to copy, what to clear and what to leave. */
function boundaries(image: Image, loadAddress: number): Map<string, number> {
  const { variables } = image.segments;
  const bssEnd = alignUp(preservedStart(image), WORD);
  const dataEnd = variables.address + alignUp(variables.bytes.length, WORD);
  return new Map([
    ['__data_load', loadAddress],
    ['__data_start', variables.address],
    ['__data_end', dataEnd],
    ['__bss_start', dataEnd],
    ['__bss_end', bssEnd],
    ['__noinit_start', bssEnd],
    ['__noinit_end', variables.address + alignUp(variables.size, WORD)],
  ]);
}
