import { resolve } from "node:path";

/** This process's environment, less the service's own secrets. */
export function childEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => name !== "REDIS_URL" && !name.startsWith("PILLARLINE_")),
  );
}

/** A name on the PATH, or an absolute path, since the child starts in another folder. */
export function pythonProgram(): string {
  const program = process.env.PILLARLINE_PYTHON || "python3";
  return program.includes("/") ? resolve(program) : program;
}
