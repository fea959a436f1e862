/**
 * What lets a program be cut short by a timeout. `@prepare` saves its variables and builds a list. `@busy` never ends:
 * it runs the program, and renews the list's cells so that the list is right at every moment. `@recover` restores the
 * variables and gives a hash of the list. So the results are the same whether or not `@busy` ran, and wherever it stopped.
 */
import { ARRAY_BYTES } from './memory.js';
import { I32, I64, PTR } from './types.js';

const CELL = 'ref<@cell>';
const CELL_COUNT = 24;

function fieldOf(name: string, cell: string, index: number): string {
  return `${name}.whole = GETIREF <@cell> ${cell}
    ${name} = GETFIELDIREF <@cell ${index}> ${name}.whole`;
}

/** The stores are volatile, so that a cell is whole before it is linked in. */
const PUT = `.funcdef @put <(iref<${CELL}> ${I64} ${CELL}) -> (iref<${CELL}>)> INTERNAL {
  %entry(<iref<${CELL}>> %link <${I64}> %number <${CELL}> %rest):
    %cell = NEW <@cell>
    ${fieldOf('%first', '%cell', 0)}
    ${fieldOf('%second', '%cell', 1)}
    STORE VOLATILE <${I64}> %first %number
    STORE VOLATILE <${CELL}> %second %rest
    STORE VOLATILE <${CELL}> %link %cell
    RET %second
}`;

const callPut = (args: string): string =>
  `CALL <(iref<${CELL}> ${I64} ${CELL}) -> (iref<${CELL}>)> @put (${args})`;

const RENEW = `.funcdef @renew <() -> (${I64})> INTERNAL {
  %entry():
    BRANCH %next(@cells 0)
  %next(<iref<${CELL}>> %link <${I64}> %hash):
    %old = LOAD <${CELL}> %link
    %isEnd = EQ <${CELL}> %old NULL
    BRANCH2 %isEnd %done() %copy()
  %copy():
    ${fieldOf('%first', '%old', 0)}
    ${fieldOf('%second', '%old', 1)}
    %number = LOAD <${I64}> %first
    %rest = LOAD <${CELL}> %second
    %later = ${callPut('%link %number %rest')}
    %scaled = MUL <${I64}> %hash 1000003
    %mixed = ADD <${I64}> %scaled %number
    BRANCH %next(%later %mixed)
  %done():
    RET %hash
}`;

/** Renews the list so many times, and at least once. Gives the sum of its hashes. */
const RENEW_OFTEN = `.funcdef @renewOften <(${I32}) -> (${I64})> INTERNAL {
  %entry(<${I32}> %count):
    BRANCH %next(%count 0)
  %next(<${I32}> %left <${I64}> %sum):
    %hash = CALL <() -> (${I64})> @renew ()
    %larger = ADD <${I64}> %sum %hash
    %fewer = SUB <${I32}> %left 1
    %goes = SGT <${I32}> %fewer 0
    BRANCH2 %goes %next(%fewer %larger) %done()
  %done():
    RET %larger
}`;

const BUSY = `.funcdef @busy <(${I32}) -> ()> {
  %entry(<${I32}> %renewals):
    BRANCH %next(1)
  %next(<${I64}> %seed):
    %hash = CALL <(${I32}) -> (${I64})> @renewOften (%renewals)
    %result = CALL <(${PTR} ${I64}) -> (${I64})> @top (@first %seed)
    %another = ADD <${I64}> %seed 1
    BRANCH %next(%another)
}`;

/** `arrays` are all the untraced variables, and `resets` the instructions that clear the traced ones. */
export function interruptionDefinitions(arrays: readonly string[], resets: readonly string[]): string[] {
  const settle = (copy: (array: string) => string): string =>
    [...arrays.map((array) => `COMMINST @muster.memmove (${copy(array)} ${ARRAY_BYTES})`), ...resets].join(
      '\n    ',
    );
  const prepare = `.funcdef @prepare <() -> ()> {
  %entry():
    ${settle((array) => `${array}.saved ${array}`)}
    BRANCH %next(@cells 1)
  %next(<iref<${CELL}>> %link <${I64}> %number):
    %later = ${callPut('%link %number NULL')}
    %larger = ADD <${I64}> %number 1
    %goes = ULT <${I64}> %number ${CELL_COUNT}
    BRANCH2 %goes %next(%later %larger) %done()
  %done():
    RET ()
}`;
  // A cell that was freed too early shows only once its room is used again.
  const recover = `.funcdef @recover <(${I32}) -> (${I64})> {
  %entry(<${I32}> %renewals):
    ${settle((array) => `${array} ${array}.saved`)}
    %sum = CALL <(${I32}) -> (${I64})> @renewOften (%renewals)
    %hash = CALL <() -> (${I64})> @renew ()
    %count = ZEXT <${I32} ${I64}> %renewals
    %expected = MUL <${I64}> %hash %count
    %error = SUB <${I64}> %sum %expected
    %result = XOR <${I64}> %hash %error
    RET %result
}`;
  return [
    `.typedef @cell = struct<${I64} ${CELL}>`,
    `.global @cells <${CELL}>`,
    ...arrays.map((array) => `.data ${array}.saved ${ARRAY_BYTES} INTERNAL = ""`),
    ...[PUT, RENEW, RENEW_OFTEN, BUSY, prepare, recover],
  ];
}
