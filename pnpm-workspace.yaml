packages:
  - packages/*
  - tests
ignoredBuiltDependencies:
  - koffi
# The root cannot list the packages: npm reads its manifest for an install from git, and knows no `workspace:`.
# Hoisting lets the examples import them all the same. So do the packages' tests get `testkit`, which as a
# development dependency would close a cycle.
publicHoistPattern:
  - "@muster/*"
confirmModulesPurge: false
