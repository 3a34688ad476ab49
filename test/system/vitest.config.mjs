import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/system/**/*.test.ts"],
    globalSetup: "test/system/support/global-setup.ts",
    maxWorkers: 2,
    testTimeout: 900_000,
    hookTimeout: 600_000,
  },
});
