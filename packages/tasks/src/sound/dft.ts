// `realFft` imports this when it is called. Naming the one operator lets a bundler leave out the others.
export { dft } from "@kernlet/tensor-ops";
