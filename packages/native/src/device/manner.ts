import type { Input, Inputs, Outputs, RunOptions } from "@kernlet/runtime";
import { isHeld, type Manner, runnerOf, signatureOf } from "@kernlet/runtime/devices";
import { copyTensor } from "@kernlet/tensor-types";
import type { NativeDevice } from "./native-device.ts";

/** As in WebAssembly, but `run` leaves the event loop free while code for new shapes is built. */
export const PATIENTLY: Manner = {
  inTurn: (device, change) => (device as NativeDevice).inTurn(change),
  signatureOf(entry, model, stateOf) {
    const { bind, runBound } = runnerOf(entry, model);
    const run = async (given: Inputs | Input, options?: RunOptions<string>): Promise<Outputs> => {
      const [state, args, device] = [stateOf(), bind(given), model.get().device as NativeDevice];
      const outputs = device.waiting === 0 && device.withoutBlocking(() => runBound(state, args, options));
      if (outputs) return outputs;
      const copies = args.map((arg) => (isHeld(arg) ? arg : copyTensor(arg)));
      return device.whenBuilt(() => runBound(state, copies, options));
    };
    return { ...signatureOf(entry, model, stateOf), run: run as never };
  },
};
