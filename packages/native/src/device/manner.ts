import type { Input, Inputs, Outputs, RunOptions } from "@kernlet/runtime";
import { isHeld, type Manner, runnerOf, signatureOf } from "@kernlet/runtime/devices";
import { copyTensor } from "@kernlet/tensor-types";
import type { NativeDevice } from "./native-device.ts";

/** As in WebAssembly, but `run` leaves the event loop free while code for new shapes is built. */
export const PATIENTLY: Manner = {
  inTurn: (device, change) => (device as NativeDevice).inTurn(change),
  signatureOf(entry, model, stateOf) {
    const { bind, runBound } = runnerOf(entry, model);
    const plain = signatureOf(entry, model, stateOf);
    const deviceOf = (): NativeDevice => model.get().device as NativeDevice;
    const run = async (given: Inputs | Input, options?: RunOptions<string>): Promise<Outputs> => {
      const [state, args, device] = [stateOf(), bind(given), deviceOf()];
      const outputs = !device.isBehind && device.withoutBlocking(() => runBound(state, args, options));
      if (outputs) return outputs;
      const copies = args.map((arg) => (isHeld(arg) ? arg : copyTensor(arg)));
      return device.whenBuilt(() => runBound(state, copies, options));
    };
    const runSync = (given: Inputs | Input, options?: RunOptions<string>): Outputs => {
      deviceOf().catchUp();
      return runBound(stateOf(), bind(given), options);
    };
    return {
      ...plain,
      run: run as never,
      runSync: runSync as never,
      profile(given, options) {
        deviceOf().catchUp();
        return plain.profile(given, options);
      },
    };
  },
};
