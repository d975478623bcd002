description: the thorough sweep, every scenario, a fault campaign and the whole audit
jobs:
  - name: sweep
    thorough: true
  - name: repeats
    collective: [allreduce, reduce, reduce_scatter]
    mode: bitwise
  - name: scenarios
    scenario: [mismatch, completion, training, membership, faults]
  - name: unguarded
    unguarded: true
    collective: [allreduce, bcast]
  - name: campaign
    campaign: 100
  - name: audit
    scenario: audit
