format: 1
defects:
  - id: our-sums-are-rounded-twice
    library: Open MPI
    versions: {from: 4.1.0, to: 99.0}
    cpu: fpu
    when:
      scenario: matched
      collective: allreduce
      form: [blocking, nonblocking]
      type: [f32, f64]
      op: sum
      inputs: random
      np: {from: 3}
      smallest_comm: [3, {from: 5, to: 8}]
      comm: world
      in_place: false
      misaligned: false
      count: {to: 1K}
      bytes: {from: 400, to: 16K}
    predicts:
      - {kind: wrong-result, cause: not-correctly-rounded}
      - {kind: error}
    reason: >-
      Each partial sum
      is rounded.
    reference: https://example.org/tickets/1
  - id: our-gather-overruns
    library: Open MPI
    versions: {from: 4.1}
    when: {collective: gatherv, root: 1, layout: uneven}
    corrupts_memory: true
    reason: It writes past the last block.
  - id: our-old-ring-hangs
    library: MPICH
    versions: 3.4.1
    when: {situation: op, actor: 1, algorithm: ring, segment: 1024, shape: vector}
    predicts: {kind: hang}
    reason: It never returns.
