packages:
  - packages/*
  - tests
ignoredBuiltDependencies:
  - koffi
