/**
 * The first value that any copy of this package has offered under a name. A project installs one copy as each of
 * onnxruntime-node, onnxruntime-web and onnxruntime-common, and libraries count on these having one `Tensor` and one `env`.
 */
export function oneCopy<Value>(name: string, own: Value): Value {
  const key = Symbol.for(`@kernlet/onnxruntime-compat ${name}`);
  if (!(key in globalThis)) Reflect.defineProperty(globalThis, key, { value: own });
  return Reflect.get(globalThis, key) ?? own;
}
