/** Something to show, or nothing. */
export type Child = Node | string | false | undefined;

/** A model's file can hold more text, and longer lists, than a page can lay out at once. */
const MOST_CHARACTERS = 2000;
const MOST_ITEMS = 100;

/** An element of the page's own HTML. */
export function byId<E extends HTMLElement = HTMLElement>(id: string): E {
  return document.getElementById(id) as E;
}

/** Replaces an element's content. All text reaches the page here, as text nodes, so none is ever read as HTML. */
export function fill<E extends HTMLElement>(parent: E, ...children: Child[]): E {
  const clip = (child: Node | string): Node | string =>
    typeof child === "string" && child.length > MOST_CHARACTERS ? `${child.slice(0, MOST_CHARACTERS)}…` : child;
  parent.replaceChildren(...children.flatMap((child) => (child ? clip(child) : [])));
  return parent;
}

/** A new element, from `"tag"` or `"tag.class"`. */
export function element(selector: string, ...children: Child[]): HTMLElement {
  const [tag, className] = selector.split(".");
  const made = document.createElement(tag);
  if (className) made.className = className;
  return fill(made, ...children);
}

/** Sets the CSS properties that have a value. */
export function styled(target: HTMLElement, properties: Record<string, string | undefined>): HTMLElement {
  for (const [name, value] of Object.entries(properties)) if (value) target.style.setProperty(name, value);
  return target;
}

/** A list of the first items, which says how many it leaves out. */
export function list<T>(className: string, items: readonly T[], show: (item: T, index: number) => Node): HTMLElement {
  const more = items.length - MOST_ITEMS;
  return element(
    "div",
    element(`ul.${className}`, ...items.slice(0, MOST_ITEMS).map(show)),
    more > 0 && element("small", `and ${more} more`),
  );
}

/** Terms and their values, without those that have none. */
export function terms(className: string, values: Record<string, string | undefined>): HTMLElement {
  const rows = Object.entries(values).map(
    ([term, value]) => value && element("div", element("dt", term), element("dd", value)),
  );
  return element(`dl.${className}`, ...rows);
}
