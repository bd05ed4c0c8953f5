// FarmHash's Fingerprint64. Sums and products may run past 64 bits until a shift or rotation needs them cut.

const K0 = 0xc3a5c85c97cb3127n;
const K1 = 0xb492b66fbe98f273n;
const K2 = 0x9ae16a3b2f90404fn;

type Reader = (offset: number) => bigint;

function cut(x: bigint): bigint {
  return BigInt.asUintN(64, x);
}

function rotate(x: bigint, bits: bigint): bigint {
  return cut((cut(x) >> bits) | (x << (64n - bits)));
}

function stir(x: bigint): bigint {
  return cut(x) ^ (cut(x) >> 47n);
}

function mix(u: bigint, v: bigint, factor: bigint): bigint {
  return cut(stir((v ^ stir((u ^ v) * factor)) * factor) * factor);
}

/** Takes 32 bytes into a pair of state words. */
function absorb(word: Reader, at: number, a: bigint, b: bigint): [bigint, bigint] {
  const head = a + word(at);
  const sum = head + word(at + 8) + word(at + 16);
  return [cut(sum + word(at + 24)), cut(rotate(b + head + word(at + 24), 21n) + rotate(sum, 44n) + head)];
}

function hashBlocks(word: Reader, length: number): bigint {
  let [x, y] = [81n * K2 + word(0), 81n * K1 + 113n];
  let z = stir(y * K2 + 113n) * K2;
  let [v0, v1, w0, w1] = [0n, 0n, 0n, 0n];
  const round = (at: number, factor: bigint, weight: bigint): void => {
    const next = (rotate(x + y + v0 + word(at + 8), 37n) * factor) ^ (w1 * weight);
    y = rotate(y + v1 + word(at + 48), 42n) * factor + v0 * weight + word(at + 40);
    x = rotate(z + w0, 33n) * factor;
    z = next;
    [v0, v1] = absorb(word, at, v1 * factor, z + w0);
    [w0, w1] = absorb(word, at + 32, x + w1, y + word(at + 16));
  };
  for (let at = 0; at + 64 < length; at += 64) round(at, K1, 1n);
  const factor = K1 + 2n * (z & 255n);
  w0 += BigInt((length - 1) % 64);
  v0 += w0;
  w0 += v0;
  round(length - 64, factor, 9n);
  return mix(mix(v0, w0, factor) + stir(y) * K0 + z, mix(v1, w1, factor) + x, factor);
}

/** The unsigned 64-bit fingerprint of 4 bytes or more. */
export function fingerprint(bytes: DataView): bigint {
  const length = bytes.byteLength;
  const word: Reader = (offset) => bytes.getBigUint64(offset < 0 ? length + offset : offset, true);
  if (length > 64) return hashBlocks(word, length);
  const factor = K2 + BigInt(2 * length);
  if (length < 8) {
    return mix(BigInt(length + 8 * bytes.getUint32(0, true)), BigInt(bytes.getUint32(length - 4, true)), factor);
  }
  if (length <= 16) {
    const head = word(0) + K2;
    return mix(rotate(word(-8), 37n) * factor + head, (rotate(head, 25n) + word(-8)) * factor, factor);
  }
  const blend = (a: bigint, b: bigint, c: bigint, d: bigint, salt: bigint): [bigint, bigint] => {
    const sum = rotate(a + b, 43n) + rotate(c, 30n) + d;
    return [sum, mix(sum, a + rotate(b + salt, 18n) + c, factor)];
  };
  const head = word(0) * (length > 32 ? K2 : K1);
  const [sum, hash] = blend(head, word(8), word(-8) * factor, word(-16) * K2, K2);
  if (length <= 32) return hash;
  return blend(word(16) * factor, word(24), (sum + word(-32)) * factor, (hash + word(-24)) * factor, head)[1];
}
