import { type Inst, type MachineCode, NO_INST } from '../machine/machine-code.js';

/**
 * The function as a line of positions. An instruction reads at its even position and writes at the odd
 * one after it. Each block opens with an empty step, and closes with one if it has no terminator, so
 * that even an empty block has a place for moves. Blocks are numbered here by their place in the line.
 */
export class Numbering {
  readonly blockCount: number;
  readonly size: number;
  /** By block, with one more for the end of the last. */
  readonly starts: Int32Array;
  /** By block: the last position before which a move can stand. */
  readonly lastGaps: Int32Array;
  readonly frequencies: Float64Array;
  readonly successors: number[][] = [];
  readonly predecessors: number[][] = [];
  /** By the machine code's own block number. */
  readonly placeOf: Int32Array;
  /** By half the position. */
  private readonly instructions: Int32Array;
  private readonly blocks: Int32Array;
  private junctionIds: Int32Array | undefined;

  constructor(readonly code: MachineCode) {
    const { order } = code;
    this.blockCount = order.length;
    this.starts = new Int32Array(order.length + 1);
    this.lastGaps = new Int32Array(order.length);
    this.frequencies = new Float64Array(order.length);
    this.placeOf = new Int32Array(code.blockCount);
    this.instructions = new Int32Array(code.instructionCount + 2 * order.length);
    this.blocks = new Int32Array(this.instructions.length);
    for (let block = 0; block < order.length; block++) this.number(block);
    this.size = this.starts[order.length];
    for (let block = 0; block < order.length; block++) {
      this.successors.push(code.blocks[order[block]].successors.map((id) => this.placeOf[id]));
      for (const next of this.successors[block]) this.predecessors[next].push(block);
    }
  }

  /** `NO_INST` for an empty step. */
  instructionAt(position: number): Inst {
    return this.instructions[position >> 1] as Inst;
  }

  blockAt(position: number): number {
    return this.blocks[position >> 1];
  }

  frequencyAt(position: number): number {
    return this.frequencies[this.blocks[position >> 1]];
  }

  /**
   * A junction is a set of block ends and starts that edges join, and a variable is in one place across all
   * of it. With no critical edges, each is one fork or one merge. Junctions are below `2 * blockCount`.
   */
  entryJunction(block: number): number {
    return this.junctions()[block * 2];
  }

  exitJunction(block: number): number {
    return this.junctions()[block * 2 + 1];
  }

  private junctions(): Int32Array {
    if (this.junctionIds) return this.junctionIds;
    const ids = Int32Array.from({ length: this.blockCount * 2 }, (_, side) => side);
    for (let block = 0; block < this.blockCount; block++) {
      const successors = this.successors[block];
      if (successors.length === 1) ids[block * 2 + 1] = successors[0] * 2;
      else for (const next of successors) ids[next * 2] = block * 2 + 1;
    }
    this.junctionIds = ids;
    return ids;
  }

  private number(block: number): void {
    const { code } = this;
    const id = code.order[block];
    const first = this.starts[block] >> 1;
    let step = first + 1;
    for (let inst = code.blocks[id].first; inst !== NO_INST; inst = code.next(inst))
      this.instructions[step++] = inst;
    if (code.terminator(id) === NO_INST) step++;
    this.blocks.fill(block, first, step);
    this.starts[block + 1] = step * 2;
    this.lastGaps[block] = step * 2 - 2;
    this.frequencies[block] = code.blocks[id].frequency;
    this.placeOf[id] = block;
    this.predecessors.push([]);
  }
}
