import { describeType, type Type, type TypeTable, typeFit } from '@muster/core-ir';
import type { Tracer } from '../heap/tracer.js';
import type { GuestValue } from '../memory/values.js';

interface Root {
  readonly type: Type;
  readonly value: bigint;
}

/** A reference that JavaScript holds. Its object lives until the handle is released, or is itself collected. */
export class Handle {
  constructor(
    private readonly owner: Handles,
    readonly root: Root,
  ) {}

  release(): void {
    this.owner.release(this);
  }

  /** Whether both refer to the same thing. */
  equals(other: Handle | null): boolean {
    return other?.owner === this.owner && other.root.value === this.root.value;
  }
}

/** The references that one instance has handed out, and the callbacks that wait for objects to die. */
export class Handles {
  private readonly roots = new Set<Root>();
  private readonly whenDropped = new FinalizationRegistry<Root>((root) => this.roots.delete(root));
  private readonly watchers = new Map<number, (() => void)[]>();
  private readonly due: (() => void)[] = [];

  constructor(private readonly types: TypeTable) {}

  hold(type: Type, value: bigint): Handle {
    const root = { type, value };
    const handle = new Handle(this, root);
    this.roots.add(root);
    this.whenDropped.register(handle, root);
    return handle;
  }

  release({ root }: Handle): void {
    this.roots.delete(root);
  }

  isUsable(handle: Handle | null): boolean {
    return handle === null || this.roots.has(handle.root);
  }

  /** The reference in a handle, which must be one of these, and fit `expected` if that is given. */
  open({ root }: Handle, expected: Type = root.type): GuestValue {
    if (!this.roots.has(root))
      throw new TypeError('the handle has been released, or belongs to another program');
    if (typeFit(this.types, expected, root.type) === 'exact') return root.value;
    throw new TypeError(
      `expected a handle to ${describeType(this.types, expected)}, but it is to ${describeType(this.types, root.type)}`,
    );
  }

  onDeath(address: number, callback: () => void): void {
    this.watchers.set(address, [...(this.watchers.get(address) ?? []), callback]);
  }

  traceRoots(tracer: Tracer): void {
    for (const { type, value } of this.roots) tracer.value(type, value);
  }

  forgetDead(survives: (address: number) => boolean): void {
    for (const [address, callbacks] of this.watchers) {
      if (survives(address)) continue;
      this.watchers.delete(address);
      this.due.push(...callbacks);
    }
  }

  /** Callbacks may call back in, so they cannot run during a collection. */
  runDueCallbacks(): void {
    while (this.due.length > 0) this.due.pop()?.();
  }
}
