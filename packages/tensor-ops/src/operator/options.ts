import { quote } from "@kernlet/tensor-types";
import { invalidArgument } from "./checks.ts";

type Differing<A, B> = Exclude<A, B> | Exclude<B, A>;
type NoneOf<Names> = [Names] extends [never] ? unknown : { missingOrExtraOptions: Names };

/**
 * `unknown` if `Keys` are just the names in `Options` besides `output`, and else a type that nothing has, which shows
 * the others. It goes on a callback's result, as the other arguments are checked before `Options` is inferred.
 */
export type Agreeing<Options, Keys extends readonly string[]> = NoneOf<
  Differing<Exclude<keyof Options, "output">, Keys[number]>
>;

/** The part of a definition that names its options. */
export interface Listing<Keys extends readonly string[]> {
  /** Every name in the options type besides `output`. */
  readonly options?: Keys;
}

/** Refuses an option that is not among `names`. Without names, any will do. */
export function checkOptions(names: readonly string[] | undefined, options: object): void {
  if (!names) return;
  for (const name in options) {
    if (name === "output" || names.includes(name) || options[name as keyof object] === undefined) continue;
    throw invalidArgument(`there is no option ${quote(name)}, only ${[...names, "output"].join(", ")}`);
  }
}
