description: for each change; the whole sweep, the rules of matching and completion, and the order of additions
jobs:
  - name: sweep
    scenario: matched
  - name: rules
    scenario: [mismatch, completion]
  - name: audit
    scenario: audit
    only: [ranks, repeat, relaunch, order, accuracy]
