/** This process's environment, less the service's own secrets. */
export function childEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => name !== "REDIS_URL" && !name.startsWith("PILLARLINE_")),
  );
}
