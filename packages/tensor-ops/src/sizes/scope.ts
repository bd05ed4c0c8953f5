import { type Atom, evaluate, type Polynomial, spell } from "./polynomial.ts";

/** Past these, a size is pinned: no real model comes near, and a hostile one could make sizes grow without end. */
export const MOST_TERMS = 16;
const HIGHEST_DEGREE = 8;
const MOST_ATOMS = 1024;

/**
 * A size that is known only when a run starts, as an expression over named ones. There is one object for each
 * expression, so `===` says that two sizes are equal in every run. It does not say that they differ.
 */
export interface OpenSize {
  readonly scope: SizeScope;
  readonly terms: Polynomial;
  /** Its value in the run that is being compiled for. */
  readonly example: number;
  /** Its products with other sizes. Every layer of a model asks for the same few. */
  readonly products: Map<Size, Size>;
  toJSON(): string;
}

/** A number of elements, a stride or an offset. */
export type Size = number | OpenSize;

/** Thrown where an open size must be a number. The compiler then starts over, with the names in it as numbers. */
export class SizeNeeded {
  readonly size: OpenSize;

  constructor(size: OpenSize) {
    this.size = size;
  }
}

/** The named sizes of one program, and what has been assumed about them. */
export class SizeScope {
  readonly atoms: Atom[] = [];
  /** The program is right only where each of these is 0 or more. */
  readonly guards = new Set<OpenSize>();
  /** By atom: its value in the run that is being compiled for, and the least that it can be in any other. */
  private readonly examples: number[] = [];
  private readonly leasts: number[] = [];
  private readonly interned = new Map<string, OpenSize>();

  /** A new named size, which is never less than `least`. */
  name(example: number, least: number): OpenSize {
    const size = this.addAtom({ id: this.atoms.length }, example, least);
    this.assume(this.sizeOf([...size.terms, ...(least ? [{ coefficient: -least, atoms: [] }] : [])]) as OpenSize);
    return size;
  }

  sizeOf(terms: Polynomial): Size {
    if (!terms[0]?.atoms.length) return terms[0]?.coefficient ?? 0;
    const key = spell(terms);
    const found = this.interned.get(key);
    if (found) return found;
    const [example, toJSON] = [evaluate(terms, this.examples), (): string => key];
    const size = { scope: this, terms, example, products: new Map(), toJSON, toString: toJSON };
    const isExact = Number.isSafeInteger(size.example) && terms.every((term) => Number.isSafeInteger(term.coefficient));
    if (!isExact || terms.length > MOST_TERMS || terms[0].atoms.length > HIGHEST_DEGREE) throw new SizeNeeded(size);
    this.interned.set(key, size);
    return size;
  }

  /** `dividend / divisor` rounded down, for a dividend with no negative term. */
  quotient(dividend: OpenSize, divisor: number): OpenSize {
    const key = `(${dividend})/${divisor}`;
    const found = this.interned.get(key);
    if (found) return found;
    if (this.atoms.length >= MOST_ATOMS) throw new SizeNeeded(dividend);
    const atom = { id: this.atoms.length, quotient: { dividend: dividend.terms, divisor } };
    const size = this.addAtom(atom, Math.floor(dividend.example / divisor), Math.floor(this.least(dividend) / divisor));
    this.interned.set(key, size);
    return size;
  }

  /** A number that a size is never below. */
  least({ terms }: OpenSize): number {
    const rises = terms.every(({ coefficient, atoms }) => coefficient > 0 || atoms.length === 0);
    return rises ? evaluate(terms, this.leasts) : -Infinity;
  }

  /** Makes it a condition of the program that a size is 0 or more. */
  assume(size: OpenSize): void {
    this.guards.add(size);
    const [{ coefficient, atoms }, rest] = size.terms;
    if (atoms.length > 1 || coefficient < 0 || rest?.atoms.length) return;
    const { id } = atoms[0];
    this.leasts[id] = Math.max(this.leasts[id], Math.ceil(-(rest?.coefficient ?? 0) / coefficient));
  }

  /** Makes the function that gives a size's value where each named size is at least `typical`. */
  estimator(typical: number): (size: Size) => number {
    const values: number[] = [];
    for (const { id, quotient } of this.atoms) {
      const own = quotient && Math.floor(evaluate(quotient.dividend, values) / quotient.divisor);
      values.push(own ?? Math.max(typical, this.examples[id]));
    }
    return (size) => (typeof size === "number" ? size : evaluate(size.terms, values));
  }

  private addAtom(atom: Atom, example: number, least: number): OpenSize {
    this.atoms.push(atom);
    this.examples.push(example);
    this.leasts.push(least);
    return this.sizeOf([{ coefficient: 1, atoms: [atom] }]) as OpenSize;
  }
}

/** Whether a size is made of a named one. */
export function dependsOn(size: OpenSize, named: OpenSize): boolean {
  const seen = new Set<Atom>();
  const visit = (terms: Polynomial): void => {
    for (const atom of terms.flatMap(({ atoms }) => atoms)) {
      if (!seen.has(atom) && seen.add(atom) && atom.quotient) visit(atom.quotient.dividend);
    }
  };
  visit(size.terms);
  return seen.has(named.terms[0].atoms[0]);
}
