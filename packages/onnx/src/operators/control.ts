import type { Value } from "@kernlet/graph";
import type { Rows } from "../reading/node.ts";

export const control: Rows = {
  Identity: (n) => n.item(0) ?? n.input(),
  If(n) {
    const [ifTrue, ifFalse] = [n.graph("then_branch"), n.graph("else_branch")];
    return n.writer.branch(
      n.input(),
      () => n.inline(ifTrue) as Value[],
      () => n.inline(ifFalse) as Value[],
    );
  },
};
