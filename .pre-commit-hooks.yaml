- id: eventpact-check
  name: eventpact check
  description: Checks contracts, mappings and locks with the installed eventpact.
  entry: eventpact check
  language: system
  pass_filenames: false
  # A deleted contract is in no list of changed files.
  always_run: true

- id: eventpact
  name: eventpact check
  description: Checks contracts, mappings and locks with a released eventpact, which it downloads once.
  entry: packaging/pre-commit
  language: script
  pass_filenames: false
  always_run: true
