/**
 * Puts each node after those that write what it reads, and leaves a list that is so already as it is. The format asks
 * for that order, but tools that edit a model do not all keep it. In a cycle, some name is still read too early.
 */
export function inRunningOrder<Node extends { readonly outputs: readonly string[] }>(
  nodes: readonly Node[],
  namesRead: (node: Node) => readonly string[],
): readonly Node[] {
  const writers = new Map<string, Node>();
  for (const node of nodes) for (const name of node.outputs) if (name) writers.set(name, node);
  const ordered: Node[] = [];
  const begun = new Set<Node>();
  const path: { node: Node; names: readonly string[]; next: number }[] = [];
  const begin = (node: Node | undefined): void => {
    if (!node || begun.has(node)) return;
    begun.add(node);
    path.push({ node, names: namesRead(node), next: 0 });
  };
  for (const node of nodes) {
    begin(node);
    while (path.length > 0) {
      const top = path[path.length - 1];
      if (top.next < top.names.length) begin(writers.get(top.names[top.next++]));
      else {
        ordered.push(top.node);
        path.pop();
      }
    }
  }
  return ordered;
}
