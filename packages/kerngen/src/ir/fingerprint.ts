import type { Element } from "./elements.ts";
import { inNewScope } from "./scope.ts";
import { Value } from "./value.ts";

/** Constants have no id, and 0 and -0 print alike. */
function nameOf({ id, element, lanes, detail }: Value): string {
  return id >= 0 ? `${id}` : `${element}x${lanes}:${Object.is(detail, -0) ? "-0" : detail}`;
}

/**
 * Text that is equal for two formulas only if they compute the same from scalars of these types. It takes a fraction
 * of the time of building a kernel, and so can key a cache of kernels.
 */
export function fingerprint(elements: readonly Element[], formula: (...values: Value[]) => Value): string {
  return inNewScope(({ root }) => {
    const result = formula(...elements.map((element) => new Value("read", element, 1, [], undefined, root)));
    let text = `${elements} ${nameOf(result)}`;
    for (const { op, element, args, detail } of root.statements as Value[]) {
      text += ` ${op} ${element} ${args.map(nameOf)} ${detail}`;
    }
    return text;
  });
}
