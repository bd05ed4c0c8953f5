/** What follows each of these, up to the end of its line or code span, is fetched from the npm registry. */
const COMMANDS =
  /\b(?:(?:p?npm|yarn|bun|deno)(?: +(?:-\S+|global))* +(?:install|i|add|dlx|exec)|p?npx|bunx) +([^`#\n]*)/g;
const ADDRESSES =
  /(?:npmjs\.com\/package\/|unpkg\.com\/|jsdelivr\.net\/npm\/|esm\.(?:sh|run)\/|\bnpm:)((?:@[\w-]+\/)?[\w-]+)/g;

/** The names for which a page sends its reader to the npm registry. */
export function registryNamesIn(page: string): string[] {
  const fromCommands = [...page.matchAll(COMMANDS)].flatMap(([command, rest]) => {
    const words = rest.split(/ +/).filter((word) => !word.startsWith("-"));
    // A runner fetches one package, and hands it the other words.
    return /^\w*x |^[^@]* (dlx|exec) /.test(command) ? words.slice(0, 1) : words;
  });
  const names = [...fromCommands, ...[...page.matchAll(ADDRESSES)].map(([, name]) => name)];
  return names.flatMap((word) => /^["']?((?:@[\w-]+\/)?[\w-]+)(?:@[^:]*)?["'.,]?$/.exec(word)?.[1] ?? []);
}
