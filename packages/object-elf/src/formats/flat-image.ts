import {
  alignUp,
  CompileError,
  type Image,
  link,
  type Machine,
  type ObjectCode,
  type OutputOptions,
  withoutUnusedDefaults,
} from '@muster/core-ir';

const MAX_IMAGE_SIZE = 2 ** 30;
/** Start-up code copies and clears whole words. */
const WORD = 4;

type Segments = Image['segments'];

/**
 * Memory as it must be from `base` on: code, constants, then variables. With `ram`, the variables live
 * there instead, and the image ends with their initial values.
 */
export function writeFlatImage(
  code: ObjectCode,
  machine: Machine,
  { base = 0, ram }: OutputOptions,
): Uint8Array {
  const loadAddress = ({ constants, variables }: Segments): number =>
    ram === undefined ? variables.address : alignUp(constants.address + constants.size, WORD);
  let next = base;
  const { segments } = link(withoutUnusedDefaults(code), machine, {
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
    resolve: (name, placed) => boundaries(placed, loadAddress(placed)).get(name),
  });

  const { code: text, constants, variables } = segments;
  const stored = ram === undefined ? variables.size : alignUp(variables.bytes.length, WORD);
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

/** The symbols by which start-up code finds what to copy and what to clear. */
function boundaries({ variables }: Segments, loadAddress: number): Map<string, number> {
  const dataEnd = variables.address + alignUp(variables.bytes.length, WORD);
  return new Map([
    ['__data_load', loadAddress],
    ['__data_start', variables.address],
    ['__data_end', dataEnd],
    ['__bss_start', dataEnd],
    ['__bss_end', variables.address + alignUp(variables.size, WORD)],
  ]);
}
