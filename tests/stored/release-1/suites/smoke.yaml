description: every scenario and a synthesized schedule, within a minute
jobs:
  - name: moves
    np: 3
    collective: [bcast, gather, scatter, allgather, allgatherv, alltoall]
    type: i32
    count: 1000
  - name: reductions
    np: 3
    type: [i32, f32]
    op: [sum, max]
    count: 1000
    form: [blocking, nonblocking]
    inputs: random
  - name: rules
    scenario: [mismatch, completion]
    np: 3
    collective: [allreduce, bcast]
    count: 100
  - name: training
    scenario: training
    np: 3
  - name: membership
    scenario: membership
    np: 3
    collective: allreduce
    count: 100
    patience: 0.5
  - name: faults
    np: 4
    inject: "kill:rank=2,call=3"
  - name: audit
    scenario: audit
    np: 4
    count: 1000
    trials: 8
  - name: synthesized
    synth: {topology: "ring:4", collective: allreduce}
    mode: bitwise
    type: f32
    op: sum
    count: [7, 1000]
