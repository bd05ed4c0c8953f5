import type { Formula, Sizing, Size as StoredSize, OpenType as StoredType } from "@kernlet/runtime";
import { type Atom, isFixed, type OpenType, type Polynomial, type Size } from "@kernlet/tensor-ops/steps";
import type { Naming } from "../specialize/naming.ts";

/** Writes down the open sizes of one program, as formulas that the runtime works out when it starts. */
export class SizeTable {
  private readonly naming: Naming;
  private readonly formulas: Formula[] = [];
  private readonly indices = new Map<Atom | Polynomial, number>();

  constructor(naming: Naming) {
    this.naming = naming;
  }

  size(size: Size): StoredSize {
    return isFixed(size) ? size : { formula: this.indexOfSum(size.terms) };
  }

  type({ dtype, shape, quantization }: OpenType): StoredType {
    return { dtype, shape: shape.map((size) => this.size(size)), ...(quantization && { quantization }) };
  }

  /** Makes the function that gives a size's value in a run of middling sizes. */
  estimator(): (size: Size) => number {
    return this.naming.scope.estimator(256);
  }

  /** The formulas so far, with the guards. A program that has none takes one shape only. */
  finish(): Sizing | undefined {
    const { scope, named, fixed } = this.naming;
    const guards = [...scope.guards].map(({ terms }) => this.indexOfSum(terms));
    const requireEqual = (place: Formula, [coefficient, ...atoms]: number[]): void => {
      const given = this.add(place);
      for (const sign of [1, -1])
        guards.push(
          this.add({
            terms: [
              [sign, given],
              [-sign * coefficient, ...atoms],
            ],
            divisor: 1,
          }),
        );
    };
    for (const { size, places } of named) {
      for (const place of places.slice(1)) requireEqual(place, [1, this.indexOfSum(size.terms)]);
    }
    for (const { size, place } of fixed) requireEqual(place, [size]);
    return guards.length > 0 ? { formulas: this.formulas, guards } : undefined;
  }

  private add(formula: Formula): number {
    return this.formulas.push(formula) - 1;
  }

  private remembered(key: Atom | Polynomial, make: () => Formula): number {
    const index = this.indices.get(key) ?? this.add(make());
    this.indices.set(key, index);
    return index;
  }

  private sumOf(polynomial: Polynomial, divisor: number): Formula {
    const terms = polynomial.map(({ coefficient, atoms }) => [
      coefficient,
      ...atoms.map((atom) => this.indexOfAtom(atom)),
    ]);
    return { terms, divisor };
  }

  private indexOfSum(polynomial: Polynomial): number {
    return this.remembered(polynomial, () => this.sumOf(polynomial, 1));
  }

  private indexOfAtom(atom: Atom): number {
    const { id, quotient } = atom;
    // Sizes are named before anything is calculated, so they are the first atoms.
    return this.remembered(atom, () =>
      quotient ? this.sumOf(quotient.dividend, quotient.divisor) : this.naming.named[id].places[0],
    );
  }
}
