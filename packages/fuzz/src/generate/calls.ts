/** Statements that call the program's own functions. */
import { catching } from './managed.js';
import { BYTE_ARRAYS } from './memory.js';
import { signatureOf } from './signatures.js';
import { I1, I32, I64, PTR, signatureText } from './types.js';
import { allows, type Callee, type Writer } from './writer.js';

const BY_VALUE_BYTES = 40;
const BY_VALUE = signatureText([I32, `${PTR} BYVAL(${BY_VALUE_BYTES} 8)`, I64], [I64]);

/** Changes its copy, which the caller must not see. */
export const BY_VALUE_FUNCTION = `.funcdef @byValue <${BY_VALUE}> #C INTERNAL {
  %entry(<${I32}> %index <${PTR}> %copy <${I64}> %number):
    %place = SHIFTIREF PTR <${I64} ${I32}> %copy %index
    %old = LOAD PTR <${I64}> %place
    STORE PTR <${I64}> %place %number
    %first = LOAD PTR <${I64}> %copy
    %result = SUB <${I64}> %old %first
    RET %result
}`;

const INTO_MEMORY = signatureText([`${PTR} SRET`, `${PTR} BYVAL(${BY_VALUE_BYTES} 8)`, I64], []);

/** It touches only what its convention passes in memory. */
export const INTO_MEMORY_FUNCTION = `.funcdef @intoMemory <${INTO_MEMORY}> #C INTERNAL NOINLINE READNONE {
  %entry(<${PTR}> %result <${PTR}> %copy <${I64}> %number):
    %first = LOAD PTR <${I64}> %copy
    %sum = ADD <${I64}> %first %number
    STORE PTR <${I64}> %result %sum
    RET ()
}`;

export const FAILING_FUNCTION = `.funcdef @fail <(${I64}) -> ()> #C INTERNAL NORETURN COLD NOINLINE {
  %entry(<${I64}> %number):
    STORE PTR VOLATILE <${I64}> @absorbed %number
    UNREACHABLE
}`;

function callOfC(signature: string): string {
  return `CCALL #DEFAULT <ufuncptr<${signature}> ${signature}>`;
}

export function callText(f: Writer, callee: Callee, isTail: boolean = false): string {
  const { name, params, isC } = callee;
  const signature = signatureOf(callee);
  const type = `${isC ? 'ufuncptr' : 'funcref'}<${signature}>`;
  const args = [f.random.pick(BYTE_ARRAYS), ...params.map((each) => f.operand(each))].join(' ');
  let target = name;
  if (f.own.memory === 'any' && f.random.oneIn(4)) {
    f.do(`STORE PTR VOLATILE <${type}> @callee ${name}`);
    target = f.temporary(`LOAD PTR VOLATILE <${type}> @callee`);
  }
  const op = isC && !isTail ? callOfC(signature) : `${isTail ? 'TAILCALL' : 'CALL'} <${signature}>`;
  return `${op} ${target} (${args})`;
}

/** A call of a function that writes nothing is sometimes made again, after a store that may change its results. */
export function call(f: Writer): void {
  const callees = f.surroundings.callees.filter(({ memory }) => allows(f.own.memory, memory));
  if (callees.length === 0 || f.counters.length > 1) return;
  const callee = f.random.pick(callees);
  const text = callText(f, callee);
  const plainly = (): void =>
    f.do(`(${callee.results.map((type) => f.offer(f.name(), type)).join(' ')}) = ${text}`);
  if (callee.mayThrow && (!f.own.mayThrow || f.random.oneIn(2))) catching(f, text, callee.results, true);
  else plainly();
  if (callee.memory === 'any' || f.own.memory !== 'any' || f.random.oneIn(2)) return;
  for (const array of BYTE_ARRAYS) f.do(`STORE PTR <${I64}> ${array} ${f.operand(I64)}`);
  plainly();
}

export function byValue(f: Writer): void {
  const index = f.emit(I32, `UREM <${I32}> ${f.value(I32)} ${BY_VALUE_BYTES / 8}`);
  f.emit(I64, `${callOfC(BY_VALUE)} @byValue (${index} ${f.random.pick(BYTE_ARRAYS)} ${f.operand(I64)})`);
}

export function intoMemory(f: Writer): void {
  const array = f.random.pick(BYTE_ARRAYS);
  f.do(`STORE PTR <${I64}> ${array} ${f.operand(I64)}`);
  f.do(`${callOfC(INTO_MEMORY)} @intoMemory (%union ${array} ${f.operand(I64)})`);
  f.do(`STORE PTR <${I64}> ${array} ${f.operand(I64)}`);
  f.emit(I64, `LOAD PTR <${I64}> %union`);
}

/** A check that holds, though no optimiser can know it. */
export function assertion(f: Writer): void {
  const [failed, rest] = [f.name('b'), f.name('b')];
  const number = f.value(I64);
  const isSet = f.temporary(`NE <${I32}> ${f.temporary(`LOAD PTR VOLATILE <${I32}> @zero`)} 0`);
  f.do(`BRANCH2 ${f.offer(isSet, I1)} ${failed}() ${rest}()`);
  f.block(failed);
  f.do(`${callOfC(signatureText([I64], []))} @fail (${number})`);
  f.do('UNREACHABLE');
  f.block(rest);
}
