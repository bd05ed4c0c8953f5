// Random numbers, and writes at places that data chooses.
export * from "../../random.ts";
export * from "../../scattering.ts";
