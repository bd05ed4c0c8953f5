import { blocksOf } from "../../src/readme.ts";
import { readPage } from "../../src/workspace.ts";

const blocksIn = (language) => blocksOf(readPage("docs/deploying.md"), language);

/** The page's scripts, by the file name in their first line. */
export const scripts = Object.fromEntries(blocksIn("js").map((code) => [/^\/\/ (.*)/.exec(code)[1], code]));

/** The page's sets of headers. */
export const [isolation, policy, policyForThreads] = blocksIn("http").map((block) =>
  Object.fromEntries([...block.matchAll(/^(.*?): (.*)$/gm)].map(([, name, value]) => [name, value])),
);

/** The words of the page's `kernlet compile` command. */
export const compileCommand = blocksIn("sh")
  .find((code) => code.startsWith("kernlet compile"))
  .trim()
  .split(" ");

/** The page's command that runs Jest. */
export const jestCommand = blocksIn("sh").find((code) => code.includes("jest"));
