/** The version of the plugin interfaces that this package implements. */
export const API_VERSION = 1;

/** Names a kind of contribution. It is a registered symbol, so copies of this package agree on it. */
export type Token<Service> = symbol & { readonly service?: Service };

/** Makes a token. Tokens of one name are the same. */
export function token<Service>(name: string): Token<Service> {
  return Symbol.for(`muster.${name}`);
}

/** What the plugins of a compiler have contributed. */
export interface Services {
  /** The last contribution, so that a later plugin replaces an earlier one's service. Throws if there is none. */
  get<Service>(key: Token<Service>): Service;
  /** Every contribution, in order. */
  all<Service>(key: Token<Service>): Service[];
}

/** Where a plugin puts its contributions. */
export interface Registry {
  add<Service>(key: Token<Service>, service: Service): void;
  /** Contributes something that is made when it is first needed, and then kept. */
  addFactory<Service>(key: Token<Service>, make: (services: Services) => Service): void;
}

/** A named set of contributions to a compiler. */
export interface Plugin {
  readonly name: string;
  readonly apiVersion: number;
  /**
   * Spares it the checks that other plugins get: the IR is not verified after its passes, and what it throws is
   * not turned into an error that names it.
   */
  readonly trusted?: boolean;
  register(registry: Registry): void;
}
