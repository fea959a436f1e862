import { type Inst, isVirtual, type MachineCode, NO_REG, type Reg, Role } from '@muster/codegen';
import { listBlock } from '@muster/codegen/internal';
import type { Block, Body, FunctionListing, Printer, Value } from '@muster/core-ir';
import type { FlowGraph } from '@muster/core-ir/internal';
import type { Line, Version } from './model.js';
import type { SourceLines } from './source-lines.js';

export interface Listing extends Pick<Version, 'form' | 'instructions'> {
  readonly lines: readonly Line[];
}

function successorsOf(graph: FlowGraph, block: Block): Block[] {
  const all = Array.from({ length: graph.successorCount(block) }, (_, index) =>
    graph.successor(block, index),
  );
  return [...new Set(all)];
}

/** Turns one function into lines, as often as it changes, and remembers what its machine code stands for. */
export class Lister {
  /** The names of the IR that was listed last, which machine code is selected from. */
  private names: FunctionListing | undefined;
  private valuesInRegisters: Map<Reg, string> | undefined;
  private readonly notes = new Map<Inst, string>();

  constructor(
    private readonly printer: Printer,
    private readonly sources: SourceLines,
  ) {}

  ir(body: Body): Listing {
    this.names = this.printer.listFunction(body);
    const lines: Line[] = [];
    let instructions = 0;
    for (const { text, block, inst } of this.names.lines) {
      if (inst === undefined) {
        lines.push(this.label(body, block, text.slice(2), this.blockName(block)));
        continue;
      }
      instructions++;
      const source = this.sources.keyOf(body.position(inst));
      for (const [index, part] of text.split('\n').entries())
        lines.push({ text: part.slice(2), key: `i${inst}.${index}`, source });
    }
    return { form: 'ir', instructions, lines };
  }

  machine(code: MachineCode): Listing {
    let instructions = 0;
    const lines = code.order.flatMap((block) =>
      listBlock(code, code.blocks[block]).map(({ text: indented, inst }, index): Line => {
        const text = indented.slice(2);
        if (index === 0)
          return { ...this.label(code, block, text, `b${block}`), note: this.blockNote(block) };
        if (inst === undefined) return { text, key: `after b${block}` };
        instructions++;
        return this.instruction(code, inst, text);
      }),
    );
    return { form: 'machine', instructions, lines };
  }

  /** A block that only machine code has gets no sigil, so that no block of the IR can have its name. */
  blockName(block: Block): string {
    return this.blockNote(block) ?? `b${block}`;
  }

  blockNote(block: Block): string | undefined {
    return this.names?.blockName(block);
  }

  instruction(code: MachineCode, inst: Inst, text: string): Line {
    return {
      text,
      key: `m${inst}`,
      source: this.sources.keyOf(code.position(inst)),
      note: this.note(code, inst),
    };
  }

  private label(graph: FlowGraph, block: Block, text: string, shown: string): Line {
    const successors = successorsOf(graph, block).map((each) => this.blockName(each));
    return { text, key: `b${block}`, label: { name: this.blockName(block), shown, successors } };
  }

  /** Only virtual registers say which value they hold, so an instruction keeps its note once it has real ones. */
  private note(code: MachineCode, inst: Inst): string | undefined {
    const operands = code.operands(inst);
    const specs = code.row(inst).operands;
    const having = (role: number): Reg[] =>
      operands.filter((_, index) => (specs[index]?.role ?? Role.USE) & role);
    if (having(Role.MODIFY).some(isVirtual)) {
      const written = this.valuesIn(code, having(Role.DEF));
      const read = this.valuesIn(code, having(Role.USE)).filter((name) => !written.includes(name));
      this.notes.set(inst, [...written, ...(read.length > 0 ? ['←', ...read] : [])].join(' '));
    }
    return this.notes.get(inst) || undefined;
  }

  private valuesIn(code: MachineCode, registers: readonly Reg[]): string[] {
    this.valuesInRegisters ??= new Map(
      Array.from(code.valueRegisters).flatMap((reg, value) => {
        const name = reg === NO_REG ? undefined : this.names?.valueName(value as Value);
        return name === undefined ? [] : [[reg, name]];
      }),
    );
    return [...new Set(registers.flatMap((reg) => this.valuesInRegisters?.get(reg) ?? []))];
  }
}
