import { alignUp, type Machine, StackField } from '@muster/core-ir';
import { type Backing, GuestMemory, PAGE_SIZE, type Protection } from '../../memory/guest-memory.js';
import { loadKoffi } from './koffi.js';
import { PROTECTION_BITS } from './libc.js';
import { relocatedBacking } from './mapped-backing.js';
import type { Crash, Processor } from './processor.js';
import {
  HOOK_BAD_ACCESS,
  HOOK_INSTRUCTION,
  SET_CPU_MODEL,
  UnicornStatus,
  unicornLibrary,
} from './unicorn-library.js';

const CAUSES: Partial<Record<UnicornStatus, Crash['cause']>> = {
  [UnicornStatus.Ok]: 'timeout',
  [UnicornStatus.ReadUnmapped]: 'access',
  [UnicornStatus.WriteUnmapped]: 'access',
  [UnicornStatus.ReadProtected]: 'access',
  [UnicornStatus.WriteProtected]: 'access',
  [UnicornStatus.FetchUnmapped]: 'jump',
  [UnicornStatus.FetchProtected]: 'jump',
  [UnicornStatus.FetchUnaligned]: 'jump',
};

/** Protecting part of a region takes time in proportion to the whole of it. */
const REGION_BYTES = 64 * 2 ** 20;

/** An emulator holds a large buffer for translated code, so one that is dropped must still be closed. */
const closeWhenUnreachable = new FinalizationRegistry<number>((handle) => unicornLibrary().close(handle));

function check(status: UnicornStatus, what: string): void {
  if (status !== UnicornStatus.Ok) throw new Error(`Unicorn could not ${what} (error ${status})`);
}

/** Any target's processor, emulated by Unicorn over memory that JavaScript shares. */
export class UnicornProcessor implements Processor {
  readonly backing: Backing;
  private readonly unicorn = unicornLibrary();
  private readonly handle: number;
  private readonly hostBytes = relocatedBacking();
  private readonly memory: GuestMemory;
  /** The page that holds the stop instruction, where the host's stack appears to wait. */
  private readonly stopPage: Uint8Array;
  private readonly stopAddress: number;
  private readonly scratch = new Uint32Array(2);
  /** Changing a mapping is slow, so protections are gathered until the first run. */
  private plannedProtections: [address: number, size: number, Protection][] | undefined = [];

  private watcher: ((address: number, size: number) => void) | undefined;

  constructor(private readonly machine: Machine) {
    const { unicorn, scratch } = this;
    const { arch, mode, cpuModel, setup } = machine.runtime.unicorn;
    check(unicorn.open(arch, mode, scratch), 'start');
    this.handle = this.scratchValue();
    closeWhenUnreachable.register(this, this.handle, this);
    check(unicorn.control(this.handle, SET_CPU_MODEL, 'int', cpuModel), 'choose the CPU');
    for (const { register, value } of setup) this.write(register, value);
    check(
      unicorn.addHook(this.handle, scratch, HOOK_BAD_ACCESS, unicorn.badAccessHook, null, 1, 0),
      'add a hook',
    );
    this.backing = {
      ...this.hostBytes,
      protect: (address, size, protection) => this.protect(address, size, protection),
    };
    this.memory = new GuestMemory(this.backing, machine.layout.pointerBytes);
    this.stopPage = new Uint8Array(PAGE_SIZE);
    this.stopPage.set(machine.runtime.stopInstruction);
    this.stopAddress = this.backing.base - PAGE_SIZE;
  }

  run(host: number, target: number, deadline: number): Crash | undefined {
    const { memory, stopAddress, unicorn } = this;
    const { runtime, object } = this.machine;
    if (this.plannedProtections) this.mapMemory(this.plannedProtections);
    memory.setWord(host + StackField.PC * memory.wordSize, stopAddress + object.codeAddressBias);
    this.write(runtime.stackPointer.unicorn, memory.word(target + StackField.SP * memory.wordSize));
    const microseconds = Number.isFinite(deadline)
      ? Math.max(1, Math.ceil(1000 * (deadline - performance.now())))
      : 0;
    unicorn.onInstruction = this.watcher;
    const status = unicorn.start(
      this.handle,
      memory.word(target + StackField.PC * memory.wordSize),
      0,
      microseconds,
      0,
    );
    const pc = this.read(runtime.programCounter.unicorn);
    if (status === UnicornStatus.Ok && pc === stopAddress + runtime.stopInstruction.length) return undefined;
    const link = runtime.linkRegister && this.read(runtime.linkRegister.unicorn);
    const registers = {
      pc,
      sp: this.read(runtime.stackPointer.unicorn),
      fp: this.read(runtime.framePointer.unicorn),
      link,
    };
    return { cause: this.causeOf(status, pc), address: unicorn.badAddress, registers };
  }

  watchInstructions(watcher: (address: number, size: number) => void): void {
    const { unicorn } = this;
    check(
      unicorn.addHook(this.handle, this.scratch, HOOK_INSTRUCTION, unicorn.instructionHook, null, 1, 0),
      'add a hook',
    );
    this.watcher = watcher;
  }

  dispose(isLent: boolean): void {
    if (closeWhenUnreachable.unregister(this)) this.unicorn.close(this.handle);
    this.hostBytes.release(isLent);
  }

  /** Unicorn stops at address 0 of its own accord. Only processors without a link register trap on division. */
  private causeOf(status: UnicornStatus, pc: number): Crash['cause'] {
    if (pc === 0) return 'jump';
    const mayBeDivision = status === UnicornStatus.Exception && !this.machine.runtime.linkRegister;
    return CAUSES[status] ?? (mayBeDivision ? 'division' : 'instruction');
  }

  private protect(address: number, size: number, protection: Protection): void {
    if (this.plannedProtections) this.plannedProtections.push([address, size, protection]);
    else
      check(this.unicorn.protect(this.handle, address, size, PROTECTION_BITS[protection]), 'protect memory');
  }

  private mapMemory(protections: [number, number, Protection][]): void {
    const { base, size } = this.backing;
    const map = (
      start: number,
      end: number,
      protection: Protection,
      host: bigint = BigInt(this.hostBytes.hostAddressOf(start)),
    ): void => {
      if (end > start)
        check(
          this.unicorn.map(this.handle, start, end - start, PROTECTION_BITS[protection], host),
          'map memory',
        );
    };
    map(this.stopAddress, base, 'read-execute', loadKoffi().address(this.stopPage.buffer));
    let mapped = base;
    for (const [address, length, protection] of protections.sort((a, b) => a[0] - b[0])) {
      map(mapped, address, 'read-write');
      mapped = alignUp(address + length, PAGE_SIZE);
      if (protection !== 'none') map(address, mapped, protection);
    }
    for (; mapped < base + size; mapped += REGION_BYTES)
      map(mapped, Math.min(mapped + REGION_BYTES, base + size), 'read-write');
    this.plannedProtections = undefined;
  }

  private scratchValue(): number {
    return this.scratch[0] + this.scratch[1] * 2 ** 32;
  }

  private read(register: number): number {
    this.unicorn.readRegister(this.handle, register, this.scratch.fill(0));
    return this.scratchValue();
  }

  private write(register: number, value: number): void {
    this.scratch[0] = value;
    this.scratch[1] = value / 2 ** 32;
    this.unicorn.writeRegister(this.handle, register, this.scratch);
  }
}
