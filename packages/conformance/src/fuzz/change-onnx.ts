import { edgeFloat, edgeValue } from "./edge-values.ts";
import { type Field, isTree, parseTree, type Tree, writeTree } from "./onnx-tree.ts";
import type { Random } from "./random.ts";

const WIDE = [2n ** 31n, 2n ** 32n, 2n ** 32n + 1n, 2n ** 53n, 2n ** 63n - 1n, -(2n ** 63n), -(2n ** 32n)];
const [MOST_DATA_TYPE, MOST_OPSET, INT64] = [27, 30, 7n];

/** A field, and the message that holds it. Its place is their kind and number, such as `node.4`. */
interface Site {
  readonly place: string;
  readonly owner: Tree;
  readonly field: Field;
}

/** What a change works with. `donated` gives the fields of another model. */
interface Scene {
  readonly sites: readonly Site[];
  readonly random: Random;
  donated(): readonly Site[];
}

function sitesOf(owner: Tree): Site[] {
  return owner.fields.flatMap((field) => [
    { place: `${owner.kind}.${field.number}`, owner, field },
    ...(isTree(field.value) ? sitesOf(field.value) : []),
  ]);
}

function pickAt(sites: readonly Site[], random: Random, place: RegExp): Site | undefined {
  const found = sites.filter((site) => place.test(site.place));
  return found.length > 0 ? random.pick(found) : undefined;
}

function edgeInteger(random: Random): bigint {
  return random.oneIn(8) ? random.pick(WIDE) : BigInt(edgeValue(random));
}

type Change = (scene: Scene) => void;

/** Changes one of the fields whose place matches, if there is any. */
function at(place: RegExp, change: (site: Site, scene: Scene) => void): Change {
  return (scene) => {
    const site = pickAt(scene.sites, scene.random, place);
    if (site) change(site, scene);
  };
}

/** Replaces each integer at such places that equals one of them, so that a size or a type can stay consistent. */
function everywhere(place: RegExp, draw: (random: Random) => bigint): Change {
  return at(place, ({ field: { value: old } }, { sites, random }) => {
    const value = draw(random);
    for (const site of sites) if (place.test(site.place) && site.field.value === old) site.field.value = value;
  });
}

function setInteger({ field }: Site, { random }: Scene): void {
  if (typeof field.value !== "bigint") return;
  field.value = random.oneIn(3) ? field.value + BigInt(random.pick([-1, 1])) : edgeInteger(random);
}

/** Sizes, axes and indices are mostly int64 tensors. */
function setElement({ owner, field: { value } }: Site, { random }: Scene): void {
  if (!(value instanceof Uint8Array) || value.length < 4) return;
  const view = new DataView(value.buffer);
  const isWide = value.length >= 8 && owner.fields.some((own) => own.number === 2 && own.value === INT64);
  if (isWide) view.setBigInt64(8 * random.below(value.length >> 3), edgeInteger(random), true);
  else
    view.setFloat32(4 * random.below(value.length >> 2), random.oneIn(2) ? edgeFloat(random) : edgeValue(random), true);
}

/** Gives a field the value of another at such a place, in this model or a donor. */
function swapIn(place: RegExp, isDonated: boolean): Change {
  return at(place, ({ field }, { sites, donated, random }) => {
    const other = pickAt(isDonated ? donated() : sites, random, place)?.field;
    if (other) Object.assign(field, { wire: other.wire, value: structuredClone(other.value) });
  });
}

const INTEGERS = /^(attribute\.[38]|tensor\.[157]|sparse\.3|dimension\.1)$/;
const LISTS = /^(attribute\.[789]|node\.[125]|shape\.1|tensor\.1)$/;
const NAMES = /^(node\.[12]|value\.1|function\.[45])$/;

const drop = ({ owner, field }: Site): unknown => owner.fields.splice(owner.fields.indexOf(field), 1);
const repeat = ({ owner, field }: Site): unknown =>
  owner.fields.splice(owner.fields.indexOf(field), 0, structuredClone(field));

const CHANGES: readonly Change[] = [
  at(INTEGERS, setInteger),
  at(/^attribute\.[38]$/, setInteger),
  at(/^attribute\.[38]$/, setInteger),
  at(/^dimension\.1$/, setInteger),
  at(/./, setInteger),
  at(/^(attribute\.[27]|tensor\.[49])$/, setElement),
  at(/^tensor\.9$/, setElement),
  everywhere(/^(dimension\.1|tensor\.1)$/, edgeInteger),
  everywhere(/^(tensorType\.1|tensor\.2)$/, (random) => BigInt(random.below(MOST_DATA_TYPE))),
  everywhere(/^opset\.2$/, (random) => BigInt(random.below(MOST_OPSET + 1))),
  at(/^dimension\.1$/, drop),
  at(LISTS, drop),
  at(LISTS, repeat),
  at(/./, drop),
  at(/./, repeat),
  at(/^node\.[12]$/, ({ field }) => Object.assign(field, { value: new Uint8Array() })),
  at(/./, ({ field }, { random }) => {
    if (typeof field.value === "bigint") field.number = 1 + random.below(22);
  }),
  swapIn(NAMES, false),
  swapIn(/^node\.4$/, true),
  swapIn(/^attribute\.[46]$/, true),
  swapIn(/^value\.2$/, true),
  at(/^node\.4$/, ({ owner }, { donated, random }) => {
    const attribute = pickAt(donated(), random, /^node\.5$/);
    if (attribute) owner.fields.push(attribute.field);
  }),
];

/** A copy of an ONNX file with one change that leaves it a sound protocol buffer. */
export function changeOnnx(file: Uint8Array, random: Random, donors: readonly Uint8Array[]): Uint8Array {
  const tree = parseTree(file);
  const scene = { sites: sitesOf(tree), random, donated: () => sitesOf(parseTree(random.pick(donors))) };
  const before = Buffer.from(writeTree(tree));
  // Many changes find no field of their kind in a small model.
  for (let tries = 0; tries < CHANGES.length; tries++) {
    random.pick(CHANGES)(scene);
    const after = writeTree(tree);
    if (!before.equals(after)) return after;
  }
  return file;
}

/** A copy with a few bytes set, added or taken out, which breaks tags and lengths. */
export function damageBytes(file: Uint8Array, random: Random): Uint8Array {
  const bytes = [...file];
  for (let changes = 1 + random.below(3); changes > 0; changes--) {
    const added = Array.from({ length: random.pick([0, 1, 1, 1, 10]) }, () =>
      random.pick([random.below(256), 128, 255]),
    );
    bytes.splice(random.below(bytes.length), random.pick([0, 1, 1, 1, 4]), ...added);
  }
  return Uint8Array.from(bytes);
}
