np: 3
collective: allreduce
type: [f32, f64]
op: sum
count: [7, 1000]
form: blocking
jobs:
  - name: sums
  - name: order
    scenario: audit
    type: f32
    only: order
