import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MuVM } from '@muster/preset';

/** One VM with some of the reference implementation's files, and short ways to drive it. */
export class Session {
  /** @param {string} folder @param {import('@muster/preset').MuVmOptions} options */
  constructor(folder, options) {
    this.folder = folder;
    this.vm = new MuVM(options);
    this.ctx = this.vm.newContext();
    this.load('primitives.uir');
  }

  /** @type {(name: string, mend?: (text: string) => string) => void} */
  load(name, mend = (text) => text) {
    const text = mend(readFileSync(join(this.folder, name), 'utf8'));
    if (name.endsWith('.hail')) this.ctx.loadHail(text);
    else this.ctx.loadBundle(text);
  }

  int(value, bits = 64) {
    return this.ctx.handleFromInt(value, bits);
  }

  /** A value as plain JavaScript. A reference is `@` and the address that it pins to. */
  plain(handle, ctx = this.ctx) {
    const parts = (extract) => {
      const list = [];
      try {
        for (;;) list.push(this.plain(extract(list.length), ctx));
      } catch {
        return list;
      }
    };
    const pinned = () => `@${ctx.handleToPtr(ctx.pin(handle))}`;
    const elements = () => parts((index) => ctx.extractElement(handle, ctx.handleFromInt(index, 32)));
    const readers = {
      int: () => ctx.handleToUint(handle),
      float: () => ctx.handleToFloat(handle),
      double: () => ctx.handleToDouble(handle),
      uptr: () => ctx.handleToPtr(handle),
      ufuncptr: () => ctx.handleToFp(handle),
      ref: pinned,
      iref: pinned,
      struct: () => parts((index) => ctx.extractValue(handle, index)),
      array: elements,
      vector: elements,
    };
    return readers[handle.kind]();
  }

  read(place) {
    return this.ctx.load('NOT_ATOMIC', place);
  }

  global(name) {
    return this.read(this.ctx.handleFromGlobal(name));
  }

  setGlobal(name, value) {
    this.ctx.store('NOT_ATOMIC', this.ctx.handleFromGlobal(name), value);
  }

  /** The address of a C function of the process. */
  native(name) {
    this.ctx.loadBundle(`.const @native.${name} <@fpv_v> = EXTERN "${name}"`);
    return this.ctx.handleToFp(this.ctx.handleFromConst(`@native.${name}`));
  }

  /**
   * Runs a stack of functions, the first at the bottom. Gives each trap as its name, with the watchpoint if it
   * has one, and its keep-alives. `handlers` may say, by that name, how to go on.
   */
  run(functions, args = [], handlers = {}, local = null) {
    const log = [];
    this.vm.setTrapHandler((ctx, thread, stack, watchpoint) => {
      const cursor = ctx.newCursor(stack);
      const name = ctx.nameOf(ctx.curInst(cursor) || ctx.curFunc(cursor));
      const kept = ctx.dumpKeepalives(cursor);
      log.push([watchpoint ? `${name} ${watchpoint}` : name, ...kept.map((value) => this.plain(value, ctx))]);
      const result = handlers[name]?.({ ctx, thread, stack, cursor, kept });
      ctx.closeCursor(cursor);
      return result ?? { stack };
    });
    const [bottom, ...rest] = [functions].flat().map((name) => this.ctx.handleFromFunc(name));
    const stack = this.ctx.newStack(bottom);
    for (const func of rest) this.ctx.pushFrame(stack, func);
    this.ctx.newThreadNor(stack, local, args);
    this.vm.execute();
    return log;
  }
}
