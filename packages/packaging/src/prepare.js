// The root's `prepare` script. For `npm install git+URL`, it makes the root the package `kernlet` with the command
// added, in dist/. npm cannot install a pnpm workspace, so dist/ holds all of their dependencies too.
import { execSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, realpathSync, renameSync, rmSync } from "node:fs";
import { sep } from "node:path";

/** npm clones a git dependency into its cache. Any other install is a developer's, and needs nothing. */
function isNpmClone() {
  const cache = process.env.npm_config_cache;
  return cache !== undefined && existsSync(cache) && realpathSync(".").startsWith(realpathSync(cache) + sep);
}

const { packageManager, bin } = JSON.parse(readFileSync("package.json", "utf8"));

// npm runs this twice: after it installs the clone's dev dependencies, and before it packs the clone.
if (isNpmClone() && !existsSync(bin.kernlet)) {
  // The settings of npm's install are not meant for this one. With its --force, pnpm would fetch sharp for every platform.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(force|global|location|prefix)$/.test(name),
  );
  const pnpm = (args) =>
    execSync(`npx --yes ${packageManager} --config.verify-deps-before-run=false ${args}`, {
      stdio: "inherit",
      env: Object.fromEntries(inherited),
    });

  rmSync("node_modules", { recursive: true, force: true });
  pnpm("--filter . --filter @kernlet/cli... install --frozen-lockfile --prod=false --ignore-scripts");
  pnpm("--filter @kernlet/cli... run build");
  // Files are copied, since npm never finishes packing a folder that has hard links.
  const settings = ["inject-workspace-packages=true", "node-linker=hoisted", "package-import-method=copy"];
  pnpm(`--filter @kernlet/cli --config.${settings.join(" --config.")} deploy --prod --ignore-scripts dist/cli`);
  // The library lies where it does in its own package, and finds its dependencies where the command does.
  renameSync("dist/cli/node_modules", "dist/node_modules");
  cpSync("packages/kernlet/dist", "dist", { recursive: true });
}
