import type { Dialect, Place, PrintedStore } from "./dialect.ts";
import { clamp } from "./operations.ts";
import { offsetBy, scalar, sequence, type Type } from "./syntax.ts";

function elementAt({ memory, element, buffer, index, unit }: Place, offset: number): Place {
  return { memory, element, count: 1, buffer, index: offsetBy(index, offset), unit };
}

/** A load as one read for each element. */
export function loadByLanes(dialect: Dialect, type: Type, place: Place, read: (place: Place) => string): string {
  const lanes = sequence(type.lanes, (lane) =>
    lane < place.count ? read(elementAt(place, lane)) : dialect.literal(type.element, 0),
  );
  return type.lanes === 1 ? lanes[0] : dialect.vector(type, lanes);
}

/** A store as one write for each element. Every value is computed before the first is written. */
export function storeByLanes(
  dialect: Dialect,
  { place, type, values, saturate, pin }: PrintedStore,
  write: (place: Place, value: string) => string,
): string[] {
  const { lanes } = type;
  const pinned = lanes === 1 ? values : values.map(pin);
  return sequence(place.count, (at) => {
    const value = lanes === 1 ? pinned[at] : dialect.lane(type, pinned[Math.floor(at / lanes)], at % lanes);
    return write(elementAt(place, at), saturate ? clamp(dialect, scalar("i32"), place.element, value) : value);
  });
}
