import { ENTRY, removeUnreachableBlocks, Types } from '@muster/core-ir';
import { lowerCall, lowerReturn } from '../lower/calls.js';
import { Context } from '../lower/context.js';
import { type Operand, operandOf, variableOperand } from '../lower/operands.js';
import type { Variable } from '../lower/variables.js';
import { anyFits, choosePrimitive, takesName } from '../primitives/choose.js';
import { primitivesNamed } from '../primitives/table.js';
import type { Instance, Program } from '../program/program.js';
import { Mistake, reporting } from '../syntax/mistake.js';
import type { BlockSyntax, Operation, Statement, VariableDefinition, Word } from '../syntax/tree.js';
import {
  elementOf,
  fitsRegister,
  holdsAddress,
  INT,
  irType,
  isScalar,
  isSequence,
  type MuType,
  typeText,
} from '../types/mu-type.js';
import { registerOf } from '../types/registers.js';
import { USE_A_HANDLE } from '../types/type-scope.js';

const MAX_STACK_BYTES = 4 << 20;

class FunctionLowering {
  private readonly c: Context;
  /** Says which instance of a generic function an error is in. */
  private readonly errorSuffix: string;
  private stackBytes = 0;

  constructor(
    private readonly program: Program,
    private readonly instance: Instance,
  ) {
    const { signature, symbol, bindings } = instance;
    const { file, name } = signature.definition;
    this.c = new Context(program, signature.namespace, symbol, file, name);
    this.errorSuffix = bindings.size > 0 ? `, in ${symbol.name}` : '';
  }

  run(): void {
    const { c, instance } = this;
    const { diagnostics } = this.program;
    const { name, body } = instance.signature.definition;
    this.receiveInouts();
    this.block(body);
    if (instance.outputs.length === 0) c.emit.ret();
    else c.emit.unreachable();
    if (instance.outputs.length > 0 && c.blocks.flags.isReachable)
      diagnostics.error(body.end.position, `${name.text} has outputs, but can get here without a return`);
    c.blocks.flags.finish(diagnostics);
    c.dropNeedlessNullChecks();
    removeUnreachableBlocks(c.emit.body);
  }

  private receiveInouts(): void {
    const { c, instance } = this;
    for (const [index, value] of c.emit.body.params(ENTRY).entries()) {
      const variable = this.newVariable(
        instance.signature.definition.inouts[index].name,
        instance.inouts[index],
      );
      if (fitsRegister(variable.type)) c.emit.store(variable.slot, value);
      else c.copy(variable.slot, value, variable.type);
      c.variables.declare(variable);
    }
  }

  private newVariable(name: Word, type: MuType, register?: string): Variable {
    const { c } = this;
    const held = isScalar(type, 'byte') ? INT : type;
    return { name, type, register, slot: c.slot(c.layout.sizeOf(held), c.layout.alignOf(held)) };
  }

  private block({ label, statements, end }: BlockSyntax): void {
    const { c } = this;
    c.blocks.inBlock(label, () => {
      c.variables.inBlock(() => {
        for (const statement of statements)
          reporting(this.program.diagnostics, () => this.statement(statement), this.errorSuffix);
      });
      c.emit.position = end.position;
    });
  }

  private statement(statement: Statement): void {
    const { c } = this;
    c.emit.position = statement.start.position;
    if (statement.kind === 'block') this.block(statement);
    else if (statement.kind === 'var') this.variable(statement);
    else if (statement.name.text === 'return') this.return(statement);
    else this.operation(statement, this.operands(statement.outputs));
  }

  private variable(definition: VariableDefinition): void {
    const { c } = this;
    const { name, initialiser } = definition;
    const type = c.namespace.types.resolve(definition.type, this.instance.bindings);
    // Even a faulty definition declares its variable, so that the uses are not errors too.
    let variable: Variable = { name, type, register: name.metadata, slot: c.emit.body.undefined(Types.ptr) };
    try {
      if (name.metadata === undefined) {
        variable = this.onStack(definition, type);
        return;
      }
      variable = this.newVariable(name, type, registerOf(name, type));
      if (!initialiser) throw new Mistake(name, 'a register variable needs a first value', 'add <- copy 0');
      this.operation(initialiser, [variableOperand(name, variable)], true);
    } finally {
      c.variables.declare(variable);
    }
  }

  private onStack(
    { name, type: { head, capacity }, initialiser }: VariableDefinition,
    type: MuType,
  ): Variable {
    const { c } = this;
    const { layout } = c;
    if (initialiser)
      throw new Mistake(
        name,
        'a variable on the stack starts as zero, and takes no first value',
        'give it a register, or use copy-to',
      );
    if (isScalar(type, 'byte'))
      throw new Mistake(name, 'a byte cannot be on the stack', 'give it a register');
    if (!isSequence(type)) return this.zeroed(name, type, layout.sizeOf(type), layout.alignOf(type));
    const element = elementOf(type);
    if (holdsAddress(element))
      throw new Mistake(head, 'an addr in an array could escape its function', USE_A_HANDLE);
    if (capacity === undefined)
      throw new Mistake(
        head,
        `${typeText(type)} needs a length on the stack`,
        `as in (${type.kind} int 0x10)`,
      );
    const size = layout.headerSize(type) + capacity * layout.sizeOf(element);
    const variable = this.zeroed(name, type, size, layout.elementsOffset(element));
    c.emit.store(c.emit.offset(variable.slot, layout.lengthOffset(type)), c.int(capacity));
    return variable;
  }

  private zeroed(name: Word, type: MuType, size: number, align: number): Variable {
    const { c } = this;
    if (this.stackBytes + size > MAX_STACK_BYTES)
      throw new Mistake(name, "a function's variables take at most 4 MiB of stack", USE_A_HANDLE);
    this.stackBytes += size;
    const slot = c.slot(size, align);
    if (fitsRegister(type)) c.emit.store(slot, c.emit.body.constant(irType(type), 0));
    else c.clear(slot, size, align);
    return { name, type, register: undefined, slot };
  }

  private return({ name, outputs, inouts }: Operation): void {
    const { c } = this;
    c.operation = name;
    try {
      if (outputs.length > 0) throw new Mistake(name, 'return has no outputs');
      lowerReturn(c, this.instance.outputs, this.operands(inouts));
    } finally {
      c.blocks.stop();
    }
  }

  private operation(
    { name, inouts: words }: Operation,
    outputs: readonly Operand[],
    isFirstValue = false,
  ): void {
    const { c } = this;
    c.operation = name;
    const rows = primitivesNamed(name.text, c.namespace.isLibrary);
    const inouts = words.map(
      (word, index): Operand =>
        takesName(rows, index) ? { word, place: 'name', type: INT } : operandOf(word, c.variables),
    );
    const isCall = c.namespace.functions.has(name.text) ? !anyFits(rows, outputs, inouts) : rows.length === 0;
    if (isCall) {
      lowerCall(c, this.program.find(name, c.namespace), outputs, inouts);
      return;
    }
    const row = choosePrimitive(rows, name, outputs, inouts);
    if (isFirstValue && row.readsOutput)
      throw new Mistake(
        name,
        `${name.text} reads ${outputs[0].word.text}, which has no value yet`,
        'start with copy',
      );
    row.lower(c, ...outputs, ...inouts);
  }

  private operands(words: readonly Word[]): Operand[] {
    return words.map((word) => operandOf(word, this.c.variables));
  }
}

export function lowerFunction(program: Program, instance: Instance): void {
  new FunctionLowering(program, instance).run();
}
