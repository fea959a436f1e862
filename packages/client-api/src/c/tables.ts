import { loadKoffi } from '@muster/runtime/internal';
import { Misuse } from '../state/misuse.js';

const WORD = 8;

/** A table that is closed stays unused for this long, so that a late call through it is still an error. */
const QUARANTINE = 1024;

/** The structs of function pointers that C has for one class, and the objects that they stand for. */
export class Tables<Receiver> {
  private readonly receivers = new Map<number, Receiver>();
  private readonly closed: number[] = [];

  constructor(
    private readonly owner: string,
    private readonly functions: readonly bigint[],
  ) {}

  open(receiver: Receiver): number {
    const address = this.closed.length > QUARANTINE ? (this.closed.shift() as number) : this.allocate();
    this.receivers.set(address, receiver);
    return address;
  }

  find(address: number): Receiver {
    const receiver = this.receivers.get(address);
    if (receiver) return receiver;
    throw new Misuse(
      'closed',
      this.closed.includes(address) ? `the ${this.owner} is closed` : `that is not a ${this.owner}`,
    );
  }

  close(address: number): void {
    if (this.receivers.delete(address)) this.closed.push(address);
  }

  private allocate(): number {
    const koffi = loadKoffi();
    const words = [0n, ...this.functions];
    const address = koffi.address(koffi.alloc('uint64_t', words.length));
    new BigUint64Array(koffi.view(address, WORD * words.length)).set(words);
    return Number(address);
  }
}
