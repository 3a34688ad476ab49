import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/faults/*.check.ts"],
    globalSetup: "test/support/global-setup.ts",
    maxWorkers: 1,
    // A world spends most of its time waiting for a lock or a time-out.
    maxConcurrency: 6,
    // Each wait has a limit of its own.
    testTimeout: 0,
    hookTimeout: 120_000,
    disableConsoleIntercept: true,
  },
});
