import { expect } from "vitest";

/** Checks every array of every case, exactly, and names the first element that differs. */
export function expectSame(cases, actual, expected) {
  const differences = cases.flatMap(({ kernel }, i) =>
    expected[i].flatMap((array, j) => {
      const at = array.findIndex((x, index) => !Object.is(x, actual[i][j][index]));
      const { role, name } = kernel.parameters[j];
      return at < 0 ? [] : [`${kernel.name}: ${role} ${name}[${at}] is ${actual[i][j][at]}, not ${array[at]}`];
    }),
  );
  expect(differences).toEqual([]);
}
