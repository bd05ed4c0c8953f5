packages:
  - packages/*

# Lets `pnpm test` and `pnpm demo` install by themselves in a fresh clone.
verifyDepsBeforeRun: install

# No dependency needs its install script.
onlyBuiltDependencies: []
ignoredBuiltDependencies:
  - esbuild
  - protobufjs
  - sharp
  - webgpu
  - workerd
