import { byId, fill } from "./dom.ts";

/** Says beside a field what is wrong with it, or takes that away. */
export function showFieldProblem(field: HTMLElement, problem?: string): void {
  field.ariaInvalid = String(problem !== undefined);
  fill(byId(`${field.id}-problem`), problem);
}
