description: for a cluster; right results at many sizes, steady bits, and bandwidth up to 1 GiB
jobs:
  - name: results
    collective: [barrier, bcast, reduce, allreduce, allgather, reduce_scatter, alltoall]
  - name: repeats
    collective: allreduce
    type: f32
    op: sum
    count: [1000, 1M]
    inputs: random
    form: blocking
    mode: bitwise
  - name: bandwidth
    scenario: bandwidth
