import { defineConfig } from "vite";

export default defineConfig({
  root: "src",
  base: "./",
  // The policy allows no `data:` URL, and the page's script holds all of Kernlet as its worker's text.
  build: { outDir: "../dist", emptyOutDir: true, assetsInlineLimit: 0, chunkSizeWarningLimit: 1500 },
  // A worker that starts from text has no address to import more from.
  worker: { format: "es", rolldownOptions: { output: { codeSplitting: false } } },
});
