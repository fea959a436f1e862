/** Some bits of an operand's field, and where they go in the instruction. */
interface Slice {
  readonly field: number;
  readonly from: number;
  readonly mask: number;
  readonly to: number;
}

/** A field that is not stored, because it must equal another or a constant. */
interface Tie {
  readonly field: number;
  readonly other: number;
  readonly constant: number;
}

const SIZED = /^(\w+):(\d+)(?:\*(\d+))?$/;
const SLICED = /^(\w+)\[(\d+)(?::(\d+))?\]$/;
const TIED = /^(\w+)=(\w+)$/;

/**
 * The bits of an instruction of up to 32, written as the manual draws them, from the top down:
 *
 * - `0110` is fixed;
 * - `rt:3` is the low three bits of the field `rt`, and `imm:5*4` five bits of `imm` divided by four;
 * - `imm[10:8]` and `imm[11]` are parts of a field that is scattered;
 * - `rn=rd` and `rn=13` take no room, but hold only if the field has that value.
 *
 * Fields fit if all their set bits have a place, so a pattern also says what its instruction can reach.
 */
export class BitPattern {
  readonly bits: number = 0;
  private fixed = 0;
  private readonly slices: Slice[] = [];
  private readonly ties: Tie[] = [];
  /** By field: the bits that may be set. */
  private readonly covered: number[];

  constructor(
    text: string,
    private readonly names: readonly string[],
  ) {
    this.covered = names.map(() => 0);
    for (const token of text.trim().split(/\s+/).reverse()) this.bits += this.add(token);
    if (this.bits % 8 !== 0 || this.bits > 32) throw new Error(`the pattern "${text}" has ${this.bits} bits`);
  }

  /** A negative field never fits: signed values are for the caller to encode. */
  fits(fields: ArrayLike<number>): boolean {
    for (let field = 0; field < this.covered.length; field++) {
      if (fields[field] < 0 || (fields[field] & ~this.covered[field]) !== 0) return false;
    }
    for (const { field, other, constant } of this.ties) {
      if (fields[field] !== (other < 0 ? constant : fields[other])) return false;
    }
    return true;
  }

  /** The field that holds a number in two's complement, up to the highest bit that has a place; -1 if none does. */
  signed(field: number, value: number): number {
    const unused = Math.clz32(this.covered[field]);
    return (value << unused) >> unused === value ? (value << unused) >>> unused : -1;
  }

  encode(fields: ArrayLike<number>): number {
    let word = this.fixed;
    for (const { field, from, mask, to } of this.slices) word |= ((fields[field] >>> from) & mask) << to;
    return word >>> 0;
  }

  /** Gives the token's width. */
  private add(token: string): number {
    if (/^[01]+$/.test(token)) {
      this.fixed |= Number.parseInt(token, 2) << this.bits;
      return token.length;
    }
    const [, sized, width, scale = '1'] = SIZED.exec(token) ?? [];
    if (sized) return this.addSlice(sized, Math.log2(Number(scale)), Number(width));
    const [, sliced, high, low = high] = SLICED.exec(token) ?? [];
    if (sliced) return this.addSlice(sliced, Number(low), Number(high) - Number(low) + 1);
    const [, tied = token, value] = TIED.exec(token) ?? [];
    const field = this.fieldNamed(tied);
    this.covered[field] = -1;
    this.ties.push({
      field,
      other: /^\d/.test(value) ? -1 : this.fieldNamed(value),
      constant: Number(value),
    });
    return 0;
  }

  private addSlice(name: string, from: number, width: number): number {
    const field = this.fieldNamed(name);
    const mask = 2 ** width - 1;
    this.covered[field] |= mask << from;
    this.slices.push({ field, from, mask, to: this.bits });
    return width;
  }

  private fieldNamed(name: string): number {
    if (!this.names.includes(name)) throw new Error(`a pattern mentions "${name}", which is no operand`);
    return this.names.indexOf(name);
  }
}
