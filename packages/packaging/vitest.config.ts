import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["checks/*.check.ts"],
    globalSetup: "checks/pack.ts",
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
