import { Diagnostics } from '../diagnostics/diagnostics.js';
import type { Body } from '../ir/body.js';
import type { Module } from '../ir/module.js';
import type { Services } from '../plugins/plugin.js';
import { PRINTER } from '../plugins/tokens.js';
import type { Machine } from '../target/target.js';
import { verifyBody } from '../verify/verify.js';
import type { CompileOptions, FunctionPass, Level, Pass, PassContext } from './pass.js';

/** Runs passes over one module, timing, printing and verifying as the options ask. */
export class PassManager implements PassContext {
  readonly level: Level;
  /** All the time that has been put down to passes, so that one is not charged for those that it runs. */
  private timed = 0;

  constructor(
    private readonly module: Module,
    readonly machine: Machine,
    readonly options: CompileOptions,
    readonly services: Services,
    readonly diagnostics: Diagnostics,
  ) {
    this.level = options.level ?? '2';
  }

  /** A run of function passes takes each function all the way, while its data is in the cache. */
  run(pipeline: readonly Pass[]): void {
    let group: FunctionPass[] = [];
    for (const pass of pipeline) {
      if ('runOnFunction' in pass) {
        group.push(pass);
        continue;
      }
      this.runOnFunctions(group);
      group = [];
      const print = (): string => this.services.get(PRINTER).printModule(this.module);
      this.step(pass.name, () => pass.runOnModule(this.module, this), print);
      if (this.options.verify) for (const body of this.module.bodies()) this.verifyAfter(pass, body);
      this.diagnostics.throwIfErrors();
    }
    this.runOnFunctions(group);
  }

  step<Result>(name: string, run: () => Result, print: () => string): Result {
    const { times, printAfter } = this.options;
    const start = times ? performance.now() : 0;
    const timedBefore = this.timed;
    const result = run();
    if (times) {
      const own = performance.now() - start - (this.timed - timedBefore);
      times.set(name, (times.get(name) ?? 0) + own);
      this.timed += own;
    }
    if (printAfter?.includes(name)) this.options.print?.(`// after ${name}\n${print()}`);
    return result;
  }

  runOnFunction(pass: FunctionPass, body: Body): void {
    const print = (): string => this.services.get(PRINTER).printFunction(body);
    this.step(pass.name, () => pass.runOnFunction(body, this), print);
    if (this.options.verify) this.verifyAfter(pass, body);
  }

  private runOnFunctions(passes: readonly FunctionPass[]): void {
    if (passes.length === 0) return;
    for (const body of this.module.bodies()) {
      for (const pass of passes) this.runOnFunction(pass, body);
    }
    this.diagnostics.throwIfErrors();
  }

  private verifyAfter(pass: Pass, body: Body): void {
    if (this.diagnostics.errorCount > 0) return;
    const found = new Diagnostics(this.module.sources);
    verifyBody(body, found);
    const fault = found.all.find((diagnostic) => diagnostic.severity === 'error');
    if (fault) throw new Error(`pass ${pass.name} left @${body.owner.name} invalid: ${fault.message}`);
  }
}
