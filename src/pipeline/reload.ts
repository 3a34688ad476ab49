import { type Role, repeat } from "./lifecycle.js";
import { type Context, loadSetup, type Setup } from "./setup.js";

const CHECK_MS = 2000;

/** Everything that the roles read from a config. It holds passwords, so it is only ever compared. */
function fingerprint({ identity, config }: Setup): string {
  return JSON.stringify([identity, config.settings, config.pollSeconds, [...config.gitAccess]]);
}

/**
 * Starts roles, and starts them afresh whenever the config on disk changes. While it is broken, the last
 * good one stays in use.
 */
export async function keepCurrent<Roles extends Role>(
  first: Context,
  start: (context: Context) => Promise<Roles> | Roles,
): Promise<Role & { readonly current: () => Roles }> {
  let roles = await start(first);
  let loaded: string | undefined = fingerprint(first);
  let reloading: Promise<void> | undefined;
  const reload = async () => {
    const setup = loadSetup(first.configPath);
    if (fingerprint(setup) === loaded) return;
    first.log.info("the config has changed");
    if (loaded !== undefined) await roles.stop();
    loaded = undefined;
    roles = await start({ ...first, ...setup });
    loaded = fingerprint(setup);
  };
  const stopChecking = repeat(first.log, "reloading the config", CHECK_MS, () => (reloading = reload()));
  return {
    current: () => roles,
    async stop() {
      stopChecking();
      await reloading?.catch(() => {});
      if (loaded !== undefined) await roles.stop();
    },
  };
}
