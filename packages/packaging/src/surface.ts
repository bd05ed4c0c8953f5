import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { API, SymbolFlags } from "typescript/sync";
import { run } from "./project.ts";

/** The names that an entry exports. A class is among the values. */
export interface Exports {
  readonly values: readonly string[];
  readonly types: readonly string[];
}

/** What an entry exports. Values come from its `script`, since a class may be exported as a type alone. */
export async function exportsOf(script: string, declarations: string): Promise<Exports> {
  return { values: Object.keys(await import(pathToFileURL(script).href)).sort(), types: typesOf(declarations) };
}

function typesOf(declarations: string): string[] {
  const api = new API({ cwd: join(declarations, "..") });
  try {
    const { checker } = api.createProgram([declarations], {}).getProject();
    const module = checker.getSymbolOfSourceFile(declarations);
    if (!module) throw new Error(`${declarations} is not a module`);
    const types = checker.getExportsOfModule(module).filter((symbol) => {
      const { flags } = symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      return flags & SymbolFlags.Type;
    });
    return types.map(({ name }) => name).sort();
  } finally {
    api.close();
  }
}

/** Each command's flags, and each of their choices as `--flag=choice`, from the help of the script `main`. */
export async function commandsOf(main: string): Promise<Record<string, string[]>> {
  const rowsOf = async (heading: string, ...command: string[]): Promise<string[]> => {
    const help = await run(".", process.execPath, main, ...command, "--help");
    const section = help.split("\n\n").find((text) => text.startsWith(`${heading}:`)) ?? "";
    return section.split(/\n {2}(?=\S)/).slice(1);
  };
  const flagsIn = (row: string): string[] => {
    const flags = row.split("  ")[0].match(/(?<!\S)--?[\w-]+/g) ?? [];
    const choices = /choices:((?:\s+"[^"]*",?)+)/.exec(row)?.[1].match(/[^\s",]+/g) ?? [];
    return [...flags, ...choices.map((choice) => `${flags.at(-1)}=${choice}`)];
  };
  const commands: Record<string, string[]> = { kernlet: (await rowsOf("Options")).flatMap(flagsIn) };
  for (const [name] of (await rowsOf("Commands")).map((row) => row.split(" "))) {
    if (name !== "help") commands[`kernlet ${name}`] = (await rowsOf("Options", name)).flatMap(flagsIn);
  }
  return commands;
}
