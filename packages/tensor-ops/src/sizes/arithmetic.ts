// Arithmetic on sizes. On numbers alone it gives numbers, so the same code serves fixed shapes and open ones.
// Adding 0 turns -0 into 0.
import { expand, gather, longDivision, type Polynomial, type Term } from "./polynomial.ts";
import { MOST_TERMS, type OpenSize, type Size, SizeNeeded, type SizeScope } from "./scope.ts";

export type { OpenSize, Size };

export function isFixed(size: Size): size is number {
  return typeof size === "number";
}

/** A size's value in the run that is being compiled for. Only a choice that cannot change a result may rest on it. */
export function exampleOf(size: Size): number {
  return isFixed(size) ? size : size.example;
}

/** A size as a number. If it is open, the model is compiled for each value that it takes. */
export function pin(size: Size): number {
  if (isFixed(size)) return size;
  throw new SizeNeeded(size);
}

function termsOf(size: Size): Polynomial {
  if (!isFixed(size)) return size.terms;
  return size === 0 ? [] : [{ coefficient: size, atoms: [] }];
}

function scopeOf(a: Size, b: Size): SizeScope {
  return (isFixed(a) ? (b as OpenSize) : a).scope;
}

export function plus(a: Size, b: Size): Size {
  if (isFixed(a) && isFixed(b)) return a + b;
  if (a === 0 || b === 0) return a || b;
  return scopeOf(a, b).sizeOf(gather([...termsOf(a), ...termsOf(b)]));
}

export function minus(a: Size, b: Size): Size {
  return isFixed(a) && isFixed(b) ? a - b : plus(a, times(b, -1));
}

export function times(a: Size, b: Size): Size {
  if (isFixed(a) && isFixed(b)) return a * b + 0;
  if (a === 1 || b === 1) return a === 1 ? b : a;
  const [open, other] = isFixed(a) ? [b as OpenSize, a] : [a, b];
  const product = open.products.get(other) ?? open.scope.sizeOf(gather(expand(open.terms, termsOf(other))));
  open.products.set(other, product);
  return product;
}

/** `a / b`, if that is a whole number in every run. */
export function exactQuotient(a: Size, b: Size): Size | undefined {
  if (isFixed(a) && isFixed(b)) return a % b === 0 ? a / b : undefined;
  const terms = longDivision(termsOf(a), termsOf(b), MOST_TERMS);
  return terms && scopeOf(a, b).sizeOf(terms);
}

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}

/** `a / b`, rounded down. An open divisor is pinned unless it goes into `a`. */
export function quotient(a: Size, b: Size): Size {
  if (!isFixed(b)) return (atLeast(b, 1) ? exactQuotient(a, b) : undefined) ?? pin(b);
  if (isFixed(a) || !(b >= 1)) return Math.floor(pin(a) / b);
  const each = (change: (coefficient: number) => number): Term[] =>
    a.terms.map((term) => ({ ...term, coefficient: change(term.coefficient) }));
  const remainderOf = (coefficient: number): number => ((coefficient % b) + b) % b;
  // Multiples of the divisor come out of the quotient, and factors that it shares with the rest cancel.
  const whole = a.scope.sizeOf(gather(each((coefficient) => Math.floor(coefficient / b))));
  const common = each(remainderOf).reduce((g, term) => (term.atoms[0] ? greatestDivisor(g, term.coefficient) : g), b);
  const rest = a.scope.sizeOf(gather(each((coefficient) => Math.floor(remainderOf(coefficient) / common))));
  return isFixed(rest) ? whole : plus(whole, a.scope.quotient(rest, b / common));
}

/** `a / b`, rounded up. */
export function quotientUp(a: Size, b: number): Size {
  return isFixed(a) ? Math.ceil(a / b) + 0 : quotient(plus(a, b - 1), b);
}

/** What is left of `a` when whole `b`s are taken from it. */
export function remainder(a: Size, b: Size): Size {
  return minus(a, times(quotient(a, b), b));
}

/** A number that a size is never below. */
export function leastOf(size: Size): number {
  return isFixed(size) ? size : size.scope.least(size);
}

/** A size, or for an open one what lengths usually come to. Choices that rest on it are the same in every variant. */
export function usualOf(size: Size): number {
  return isFixed(size) ? size : Math.max(128, leastOf(size));
}

/** Whether `a >= b`. Where that cannot be proved either way, the program is only for runs that give the same answer. */
export function atLeast(a: Size, b: Size): boolean {
  const excess = minus(a, b);
  if (isFixed(excess)) return isFixed(a) && isFixed(b) ? a >= b : excess >= 0;
  const holds = excess.example >= 0;
  const condition = holds ? excess : (minus(-1, excess) as OpenSize);
  if (leastOf(condition) < 0) condition.scope.assume(condition);
  return holds;
}

/** Whether `a == b`, on the same terms as {@link atLeast}. */
export function equal(a: Size, b: Size): boolean {
  if (a === b) return true;
  const [less, more] = exampleOf(a) < exampleOf(b) ? [a, b] : [b, a];
  return atLeast(less, more) && atLeast(more, less);
}

/** The greater size, on the same terms as {@link atLeast}. */
export function greater(a: Size, b: Size): Size {
  // Where they are equal either will do, so a proof that allows for that saves a guard.
  if (leastOf(minus(b, a)) >= 0) return b;
  return atLeast(a, b) ? a : b;
}

/** The lesser size, on the same terms as {@link atLeast}. */
export function lesser(a: Size, b: Size): Size {
  return greater(a, b) === a ? b : a;
}
