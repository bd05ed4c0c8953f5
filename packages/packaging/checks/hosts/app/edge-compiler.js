// Uses the load-time compiler in workerd, which allows that at start-up only.
import { loadModel, tensor } from "kernlet";
import file from "./dynamic.bin";

const early = await loadModel(file);

const actions = {
  "/load": () => loadModel(file),
  "/run": () => early.run([tensor("float32", [3], [1, 2, 3])]),
};

export default {
  async fetch(request) {
    const { code, message } = await actions[new URL(request.url).pathname]().catch((error) => error);
    return new Response(`${code}: ${message}`);
  },
};
