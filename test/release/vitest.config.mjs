import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/release/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    maxWorkers: 2,
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
