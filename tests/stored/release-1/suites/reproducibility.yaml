description: the same bits on every rank, repeat and launch; what else changes them; the order of additions
jobs:
  - name: bitwise
    collective: [allreduce, reduce, reduce_scatter]
    type: [f32, f64]
    op: sum
    count: [7, 1000, 70000]
    inputs: [random, wide]
    np: [3, 4, 6]
    mode: bitwise
  - name: audit
    scenario: audit
