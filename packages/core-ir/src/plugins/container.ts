import 'reflect-metadata';
import { container, type DependencyContainer, instanceCachingFactory } from 'tsyringe';
import { CompileError } from '../diagnostics/diagnostics.js';
import { API_VERSION, type Plugin, type Registry, type Services, type Token } from './plugin.js';

/** One compiler's contributions, in a child container of its own. The root container stays empty. */
export class PluginContainer implements Registry, Services {
  private readonly child: DependencyContainer = container.createChildContainer();

  constructor(plugins: readonly Plugin[]) {
    for (const plugin of plugins) {
      if (plugin.apiVersion !== API_VERSION) {
        const versions = `version ${plugin.apiVersion} of the plugin interface, but this is ${API_VERSION}`;
        throw new CompileError(`the plugin ${plugin.name} needs ${versions}`);
      }
      plugin.register(this);
    }
  }

  add<Service>(key: Token<Service>, service: Service): void {
    this.child.register(key, { useValue: service });
  }

  addFactory<Service>(key: Token<Service>, make: (services: Services) => Service): void {
    this.child.register(key, { useFactory: instanceCachingFactory(() => make(this)) });
  }

  get<Service>(key: Token<Service>): Service {
    if (!this.child.isRegistered(key)) throw new CompileError(`no plugin provides ${key.description}`);
    return this.child.resolve<Service>(key);
  }

  all<Service>(key: Token<Service>): Service[] {
    return this.child.isRegistered(key) ? this.child.resolveAll<Service>(key) : [];
  }
}
