format: 1
name: every-key
description: each key of the release, but those of libraries.yaml and those that name an earlier run
out: every-key-results
shard: 1/1
job: [sums, forced, one, files, scheduled, planned, unguarded, batches, absent, survive, drawn, order, hosts, hostfile]
fail-fast: true
duration: 1m
dry-run: false
seed: 7
timeout: 2m
cut-down: 0
known-defects: ours.yaml
env: {OMPI_MCA_coll_tuned_priority: 90}
jobs:
  - name: sums
    description: a narrowed sweep
    backend: mpi
    scenario: matched
    np: 2-3
    collective: [allreduce, reduce]
    type: f32,bf16
    op: sum
    count: [7, 1K]
    form: blocking
    inputs: random
    mode: bitwise
    repeat: 3
    strict: true
    thorough: false
  - {name: forced, np: 3, collective: allreduce, algorithm: recursive_doubling, type: f32, op: sum, count: 7, form: blocking}
  - {name: one, case: [matched/allreduce/np3/f32/sum/n7/witness], preload: ./mine.so, env: [A=1]}
  - {name: files, np: 2, data: "grad.rank{rank}.bin", type: f32, collective: allreduce, op: sum}
  - {name: scheduled, schedule: star.xml, rounds: true, type: f32, op: sum, count: 7}
  - name: planned
    synth: {topology: "ring:3", collective: allgather, size: 1MB, latency: 2us, degrade: ["g0:g1=50%"], no-symmetry: true}
    type: i32
    count: 7
  - {name: unguarded, np: 3, unguarded: true, collective: bcast}
  - {name: batches, batch-sizes: [32, 8, 0]}
  - {name: absent, np: 3, scenario: membership, absent: [0, 1], collective: allreduce}
  - {name: survive, np: 3, inject: ["kill:rank=2,call=7"], replace: true, recovery: relaunch, patience: 0.5}
  - {name: drawn, campaign: 3}
  - {name: order, np: 3, scenario: audit, only: [order, position], require: [ranks], trials: 4, count: 7}
  - name: hosts
    case: matched/barrier/np3
    hosts: [localhost]
    ranks-per-host: 3
    control-address: 127.0.0.1
    isolate: true
    launcher: "mpiexec.openmpi --host {hosts} -n {np}"
  - {name: hostfile, case: matched/barrier/np3, hostfile: hosts, control-address: lo}
