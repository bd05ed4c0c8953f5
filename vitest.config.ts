import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const packages = fileURLToPath(new URL("packages", import.meta.url));

export default defineConfig({
  // Tests run on the sources, through each package's public entries.
  resolve: {
    alias: [
      { find: /^kernlet$/, replacement: `${packages}/kernlet/src/node.ts` },
      { find: /^@kernlet\/([\w-]+)$/, replacement: `${packages}/$1/src/index.ts` },
      { find: /^@kernlet\/([\w-]+)\/([\w-]+)$/, replacement: `${packages}/$1/src/$2.ts` },
    ],
  },
  test: {
    include: ["packages/*/test/**/*.test.ts"],
    setupFiles: ["packages/build-tools/src/seed-tests.js"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
