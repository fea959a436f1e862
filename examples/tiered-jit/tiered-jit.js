// A JIT with two tiers, on the Mu client API. Usage: node tiered-jit.js [x86_64 | i386 | thumb2]
import { readFileSync } from 'node:fs';
import { MuVM } from '@muster/preset';

/** @import { MuCtx, MuFCRefValue, MuStackRefValue, MuTrapResult, MuValue } from '@muster/preset' */
/** @typedef {{ ctx: MuCtx, stack: MuStackRefValue, cursor: MuFCRefValue, kept: MuValue[] }} Trap */

const LIMIT = 5000;

/** Each guess has its own number, which is both its version and its watchpoint. */
let guesses = 0;

/**
 * The second tier. With the divisor as a constant, the compiler needs no load and no division.
 * @type {(divisor: number, guess: number) => string}
 */
const optimisedLoop = (divisor, guess) => `
.funcdef @optimised VERSION %v${guess} <@loop.sig> {
  %entry(<@i32> %start <@i32> %sofar <@i32> %limit):
    BRANCH %head(%start %sofar)
  %head(<@i32> %i <@i32> %sum):
    [%demote] WATCHPOINT ${guess} <> %test() %test() KEEPALIVE(%i %sum %limit)
  %test():
    %goesOn = ULT <@i32> %i %limit
    BRANCH2 %goesOn %body() %exit()
  %body():
    %quotient = UDIV <@i32> %i ${divisor}
    %larger = ADD <@i32> %sum %quotient
    %next = ADD <@i32> %i 1
    %assigns = EQ <@i32> %next 3000
    BRANCH2 %assigns %assign() %head(%next %larger)
  %assign():
    CALL <(@i32) -> ()> @assign (10)
    BRANCH %head(%next %larger)
  %exit():
    RET %sum
}`;

/** @type {(ctx: MuCtx, cell: string) => number} */
function read(ctx, cell) {
  return ctx.handleToUint32(ctx.load('NOT_ATOMIC', ctx.handleFromGlobal(cell)).as('int'));
}

/**
 * On-stack replacement: the frame that trapped gives way to one that starts from its keep-alives.
 * @type {(trap: Trap, func: string) => MuTrapResult}
 */
function replaceFrame({ ctx, stack, cursor, kept }, func) {
  ctx.nextFrame(cursor);
  ctx.popFramesTo(cursor);
  ctx.pushFrame(stack, ctx.handleFromFunc(func));
  return { stack, values: kept };
}

/**
 * By the last word of the instruction's name. `first` is its first keep-alive.
 * @type {Record<string, (trap: Trap, first: number) => MuTrapResult>}
 */
const HANDLERS = {
  promote(trap, turn) {
    const divisor = read(trap.ctx, '@divisor');
    trap.ctx.loadBundle(optimisedLoop(divisor, ++guesses));
    console.log(`hot at i = ${turn}: compiled on the guess that the divisor stays ${divisor}, and entered`);
    return replaceFrame(trap, '@optimised');
  },
  changed({ ctx, stack }, divisor) {
    console.log(`the divisor becomes ${divisor}, so the guess is given up`);
    ctx.enableWatchpoint(guesses);
    return { stack };
  },
  demote(trap, turn) {
    console.log(`fell back at i = ${turn}`);
    return replaceFrame(trap, '@baseline');
  },
};

const vm = new MuVM({ target: process.argv[2] });
vm.setTrapHandler((ctx, _thread, stack) => {
  const cursor = ctx.newCursor(stack);
  const kept = ctx.dumpKeepalives(cursor);
  const handle = HANDLERS[ctx.nameOf(ctx.curInst(cursor)).split('.').at(-1)];
  const result = handle({ ctx, stack, cursor, kept }, ctx.handleToUint32(kept[0].as('int')));
  ctx.closeCursor(cursor);
  return result;
});

const ctx = vm.newContext();
ctx.loadBundle(readFileSync(new URL('baseline.uir', import.meta.url)));
ctx.newThreadNor(ctx.newStack(ctx.handleFromFunc('@main')), null, [ctx.handleFromInt(LIMIT, 32)]);
vm.execute();

let expected = 0;
for (let i = 0; i < LIMIT; i++) expected += Math.floor(i / (i < 3000 ? 8 : 10));
console.log(`sum = ${read(ctx, '@result')}, and ${expected} in JavaScript`);
