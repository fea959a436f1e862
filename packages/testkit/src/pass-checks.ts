import { type Body, type Compiler, loopsOf, type Machine, OPCODES, readSources } from '@muster/core-ir';
import { directives, type FileTest } from './file-test.js';

const CHECK = /^([\w, -]+): @(\S+) has (\d+) ([A-Z_0-9]+)( in loops)?$/;

function countOf(body: Body, opcode: string, isInLoops: boolean): number {
  const blocks = body.blocks().filter((block) => !isInLoops || loopsOf(body).loopOf(block));
  const instructions = body.instructionsIn(blocks);
  return instructions.filter((inst) => OPCODES[body.op(inst)].name === opcode).length;
}

/**
 * Tries a file's `// after gvn, dead-code: @f has 1 SREM` lines, which may end with `in loops`. Gives a line for
 * each that does not hold. Only the passes named and the required ones run.
 */
export function checkPasses(test: FileTest, compiler: Compiler, machine: Machine): string[] {
  return directives(test.text, 'after ').flatMap((line) => {
    const match = CHECK.exec(line);
    if (!match)
      throw new Error(`${test.name}: expected "after gvn: @f has 1 ADD", but found "after ${line}"`);
    const [, passes, name, expected, opcode, inLoops] = match;
    const { module } = readSources(compiler, machine, [{ name: test.name, contents: test.text }]);
    compiler.transform(module, machine, { passes: passes.split(/,\s*/), verify: true });
    const symbol = module.find(name);
    const count =
      symbol?.kind === 'function' && symbol.body ? countOf(symbol.body, opcode, inLoops !== undefined) : 0;
    return count === Number(expected) ? [] : [`after ${line}, but it has ${count}`];
  });
}
