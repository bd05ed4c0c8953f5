import { expect, test } from "vitest";
import { firstExample } from "../src/readme.ts";
import { pagesOf, readPage } from "../src/workspace.ts";

const block = (language, code) => `\`\`\`${language}\n${code}\`\`\`\n`;

test("takes the first ts block, and the comments of its console.log calls", () => {
  const code = 'const x = f(1); // a remark\nconsole.log(g(x)); // [ 1, 2 ]\nconsole.log("a://b"); // a://b\n';
  const readme = block("sh", "npm install\n") + block("ts", code) + block("ts", "console.log(3); // 3\n");
  expect(firstExample(readme)).toEqual({ code, expected: ["[ 1, 2 ]", "a://b"] });
});

test("refuses a README that would check nothing", () => {
  expect(() => firstExample("# Title\n")).toThrow("no ts example");
  expect(() => firstExample(block("ts", "f();\n"))).toThrow("shows no result");
});

test("the README's table of pages lists each page of the manual, and no other", () => {
  const table = readPage("README.md").split("## Manual")[1];
  const listed = [...table.matchAll(/\]\((docs\/[\w-]+\.md)\)/g)].map(([, page]) => page);
  expect(listed.sort()).toEqual(
    pagesOf()
      .filter((page) => page.startsWith("docs/"))
      .sort(),
  );
});
