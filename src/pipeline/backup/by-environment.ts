import { readChangeMarks } from "../../store/route-copy.js";
import type { Store } from "../../store/store.js";

/** Reads something of every environment, and reads it again only where that has changed. */
export class ByEnvironment<T> {
  private known = new Map<string, { readonly mark: string; readonly value: T }>();

  constructor(
    private readonly store: Store,
    private readonly readOne: (store: Store, env: string) => Promise<T>,
  ) {}

  async read(): Promise<[env: string, value: T][]> {
    const known: typeof this.known = new Map();
    for (const [env, mark] of await readChangeMarks(this.store)) {
      const earlier = this.known.get(env);
      known.set(env, earlier?.mark === mark ? earlier : { mark, value: await this.readOne(this.store, env) });
    }
    this.known = known;
    return [...known].map(([env, { value }]) => [env, value]);
  }
}
