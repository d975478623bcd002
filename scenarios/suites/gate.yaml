description: for each change; the sweep to 128 MiB, every algorithm, large and long runs, the rules of matching and completion, and the order of additions
jobs:
  - name: sweep
    scenario: matched
    largest: 128M
  # For faults that show once in ten calls.
  - name: large
    collective: allreduce
    np: 3
    type: f32
    op: sum
    count: 2097155
    form: blocking
    inputs: [witness, random]
    idiom: none
    comm: [world, reversed, rotated]
    without: large_count=true
    repeat: 20
    optional: true
  - name: long
    idiom: long_run
    strength: 1
    form: [blocking, nonblocking]
    optional: true
  - name: algorithms
    algorithm: all
    type: [f32, f64]
    strength: 2
    without: shape=contiguous,strided,vector,shifted,negative,swapped,vector_to_plain,plain_to_vector
    optional: true
  - name: rules
    scenario: [mismatch, completion]
  - name: audit
    scenario: audit
    only: [ranks, repeat, relaunch, order, accuracy]
