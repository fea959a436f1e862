import type { MachineCode } from '../machine/machine-code.js';
import { NO_REG, type Reg } from '../machine/registers.js';
import type { Choices } from './allocation.js';
import type { Piece } from './piece.js';

/** For how many positions (two for each instruction) a register is better left alone after a value's last use. */
const REST = 6;

/**
 * Hands out registers in turn within a block. Reusing one at once would tie two unrelated instructions
 * together, and leave the scheduler that follows less to choose from.
 */
export class Rotation {
  /** By register: where its latest value within a block ended. */
  private readonly vacated = new Int32Array(256).fill(-REST);
  /** By bank: the units that would cost a save and a restore, since nothing uses them yet. */
  private readonly costly: number[];

  private constructor(private readonly code: MachineCode) {
    this.costly = code.isa.registers.masksOf(code.isa.conventions[code.body.owner.convention].calleeSaved);
  }

  /** Only scheduled code gains, and the registers that come first may have shorter encodings. */
  static of(code: MachineCode): Rotation | undefined {
    return code.isa.model && !code.optimiseSize ? new Rotation(code) : undefined;
  }

  /** The first register that is free and has rested, or `NO_REG`. */
  choose({ start }: Piece, { registers, units }: Choices, taken: number): Reg {
    const avoided = taken | this.costly[this.code.isa.registers.get(registers[0]).bank];
    for (let index = 0; index < registers.length; index++) {
      if (!(units[index] & avoided) && Math.abs(start - this.vacated[registers[index]]) >= REST)
        return registers[index];
    }
    return NO_REG;
  }

  note({ register, end }: Piece): void {
    const { bank, units } = this.code.isa.registers.get(register);
    this.costly[bank] &= ~units;
    this.vacated[register] = end;
  }
}
