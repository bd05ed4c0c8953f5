/** A named size, or a quotient of others. Neither is ever negative. */
export interface Atom {
  /** Its place among the atoms of its scope. A quotient comes after those that it is made of. */
  readonly id: number;
  readonly quotient?: { readonly dividend: Polynomial; readonly divisor: number };
}

/** A whole number times some atoms, which are in the order of their ids. */
export interface Term {
  readonly coefficient: number;
  readonly atoms: readonly Atom[];
}

/** A sum of terms, the highest first, with like ones gathered and none that is 0. So equal polynomials look alike. */
export type Polynomial = readonly Term[];

function compareTerms({ atoms: a }: Term, { atoms: b }: Term): number {
  if (a.length !== b.length) return b.length - a.length;
  const at = a.findIndex((atom, i) => atom !== b[i]);
  return at < 0 ? 0 : a[at].id - b[at].id;
}

/** Any terms as a polynomial. */
export function gather(terms: readonly Term[]): Polynomial {
  const gathered: Term[] = [];
  for (const term of terms.toSorted(compareTerms)) {
    const isLike = gathered.length > 0 && compareTerms(gathered[gathered.length - 1], term) === 0;
    gathered.push(isLike ? { ...term, coefficient: (gathered.pop() as Term).coefficient + term.coefficient } : term);
  }
  return gathered.filter(({ coefficient }) => coefficient !== 0);
}

/** The terms of a product, not yet gathered. */
export function expand(a: Polynomial, b: Polynomial): Term[] {
  return a.flatMap((x) =>
    b.map((y) => ({
      coefficient: x.coefficient * y.coefficient,
      atoms: [...x.atoms, ...y.atoms].sort((p, q) => p.id - q.id),
    })),
  );
}

function divideTerms(a: Term, b: Term): Term | undefined {
  const atoms = [...a.atoms];
  for (const atom of b.atoms) {
    if (!atoms.includes(atom)) return undefined;
    atoms.splice(atoms.indexOf(atom), 1);
  }
  return a.coefficient % b.coefficient === 0 ? { coefficient: a.coefficient / b.coefficient, atoms } : undefined;
}

/** The polynomial that gives `dividend` when it is multiplied by `divisor`, if there is one of at most `most` terms. */
export function longDivision(dividend: Polynomial, divisor: Polynomial, most: number): Polynomial | undefined {
  const quotient: Term[] = [];
  for (let rest = dividend; rest.length > 0; ) {
    const term = divisor.length > 0 && quotient.length < most && divideTerms(rest[0], divisor[0]);
    if (!term) return undefined;
    quotient.push(term);
    rest = gather([...rest, ...expand([{ ...term, coefficient: -term.coefficient }], divisor)]);
  }
  return quotient;
}

/** A polynomial's value, given that of each atom by its id. */
export function evaluate(polynomial: Polynomial, values: readonly number[]): number {
  let sum = 0;
  for (const { coefficient, atoms } of polynomial)
    sum += atoms.reduce((term, { id }) => term * values[id], coefficient);
  return sum;
}

/** Text that is equal only for equal polynomials of one scope. */
export function spell(polynomial: Polynomial): string {
  const termOf = ({ coefficient, atoms }: Term): string =>
    [...(coefficient === 1 && atoms.length > 0 ? [] : [coefficient]), ...atoms.map(({ id }) => `n${id}`)].join("*");
  return polynomial.map(termOf).join("+");
}
