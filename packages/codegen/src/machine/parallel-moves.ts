import type { Reg } from './registers.js';

export interface Move {
  readonly to: Reg;
  from: Reg;
}

export interface MoveWriter<Each extends Move> {
  /** Names the storage that a register covers. Registers overlap if they share a name. */
  cells(reg: Reg): readonly number[];
  write(move: Each): void;
  /** Saves a move's source somewhere that no move writes, to break a cycle, and gives that place. */
  park(move: Each): Reg;
}

const FEW = 6;

/** Whether no move writes what a later one reads, as is mostly so. */
function isInOrder<Each extends Move>(moves: readonly Each[], writer: MoveWriter<Each>): boolean {
  for (let later = 1; later < moves.length; later++) {
    const read = writer.cells(moves[later].from);
    for (let earlier = 0; earlier < later; earlier++) {
      for (const cell of writer.cells(moves[earlier].to)) if (read.includes(cell)) return false;
    }
  }
  return true;
}

/**
 * Writes moves that must seem to happen at once. A move is ready when no waiting move reads its
 * destination. When none is, the rest are cycles, and one source is parked. Takes linear time.
 */
export function writeParallelMoves<Each extends Move>(all: readonly Each[], writer: MoveWriter<Each>): void {
  const moves = all.filter((move) => move.to !== move.from);
  if (moves.length <= FEW && isInOrder(moves, writer)) {
    for (const move of moves) writer.write(move);
    return;
  }
  const readers = new Map<number, number>();
  const writerOf = new Map<number, Each>();
  for (const move of moves) {
    for (const cell of writer.cells(move.from)) readers.set(cell, (readers.get(cell) ?? 0) + 1);
    for (const cell of writer.cells(move.to)) writerOf.set(cell, move);
  }
  const isReady = (move: Each): boolean => writer.cells(move.to).every((cell) => !readers.get(cell));
  const ready = moves.filter(isReady).reverse();
  const waiting = new Set(moves);
  const holdsSource = new Set(moves);
  const release = (move: Each): void => {
    if (!holdsSource.delete(move)) return;
    for (const cell of writer.cells(move.from)) {
      readers.set(cell, (readers.get(cell) as number) - 1);
      const freed = writerOf.get(cell);
      if (freed && isReady(freed)) ready.push(freed);
    }
  };
  while (waiting.size > 0) {
    const move = ready.pop();
    if (!move) {
      const stuck = holdsSource.values().next().value as Each;
      const parked = writer.park(stuck);
      release(stuck);
      stuck.from = parked;
    } else if (waiting.delete(move)) {
      writer.write(move);
      release(move);
    }
  }
}
