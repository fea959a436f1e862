import { isCompileError } from '@muster/core-ir';
import { GuestFault } from '@muster/runtime';
import type { Client } from '../state/client.js';
import { Misuse, MuError } from '../state/misuse.js';
import { type ApiOwner, apiMethods } from '../tables/index.js';

type Method = (this: Endpoint, ...args: unknown[]) => unknown;

/** What goes wrong in guest code is no misuse of the method that ran it. */
const RUNS_GUEST_CODE = 'execute';

export function errorFor(method: string, error: unknown): unknown {
  if (error instanceof Misuse) return new MuError(method, error.code, error.message);
  if (method.endsWith(RUNS_GUEST_CODE)) return error;
  if (isCompileError(error)) return new MuError(method, 'bad-bundle', error.message, error.diagnostics);
  if (!(error instanceof GuestFault)) return error;
  return new MuError(method, error.kind === 'out-of-memory' ? error.kind : 'bad-state', error.message);
}

/** A VM, a context or a builder: something with methods of the client API. */
export abstract class Endpoint {
  /** @internal */
  protected isClosed = false;
  /** @internal */
  protected readonly client: Client;

  /** @internal */
  constructor(client: Client) {
    this.client = client;
  }

  /** @internal */
  static clientOf(endpoint: Endpoint): Client {
    return endpoint.client;
  }

  /** @internal Makes each method of the table, and each of `extras`, refuse a closed object and name itself in its errors. */
  /** @internal */
  protected static guardMethods(owner: ApiOwner, prototype: Endpoint, extras: readonly string[] = []): void {
    for (const name of [...apiMethods(owner).map(({ camelName }) => camelName), ...extras]) {
      const method: Method = Reflect.get(prototype, name);
      function guarded(this: Endpoint, ...args: unknown[]): unknown {
        try {
          if (this.isClosed || this.client.isClosed)
            throw new Misuse('closed', `the ${this.isClosed ? owner : 'MuVM'} is closed`);
          return method.apply(this, args);
        } catch (error) {
          this.client.errorFlag[0] = 1;
          throw errorFor(`${owner}.${name}`, error);
        }
      }
      Object.defineProperty(prototype, name, { value: guarded, writable: true, configurable: true });
    }
  }
}
