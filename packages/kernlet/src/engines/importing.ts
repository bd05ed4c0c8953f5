import { KernletError } from "@kernlet/tensor-types";

/** Loads more of Kernlet's own code, which a network or a host may refuse. */
export async function importing<T>(load: () => T | Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const remedy = 'Where a host has no import(), take loadModel from "kernlet/static"';
    throw new KernletError("LoadFailed", `cannot load the code for the model: ${cause}. ${remedy}`, { cause });
  }
}
