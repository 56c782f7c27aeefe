version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usetesting]
  settings:
    misspell:
      ignore-rules: [distil]
  exclusions:
    presets: [std-error-handling]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
run:
  allow-parallel-runners: true
