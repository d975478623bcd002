description: the thorough sweep, sizes past 2 GiB, counts past INT_MAX, every algorithm, every scenario, a fault campaign and the whole audit
jobs:
  - name: sweep
    thorough: true
  - name: ladder
    largest: 2049M
    np: 3
    strength: 1
    idiom: none
    optional: true
  # Counts and displacements that no int holds. The library needs the large-count forms.
  - &past_int
    name: large-counts
    collective: [bcast, reduce, allreduce, gather, gatherv, scatter, scatterv, allgather, allgatherv, reduce_scatter,
      reduce_scatter_block, scan, exscan]
    np: 2
    type: u8
    count: 2147483651
    comm: world
    idiom: none
    strength: 1
    repeat: 1
    without:
      - &shapes shape=contiguous,strided,vector,shifted,negative,swapped,vector_to_plain,plain_to_vector
      - op=prod,min,max,land,lor,lxor,band,bor,bxor,user_sum
      - inputs=witness,overflow
      - &layouts layout=uneven,empty,single,descending
    optional: true
  - <<: *past_int
    name: large-counts-in-place
    collective: [alltoall, alltoallv, alltoallw]
    without: [*shapes, *layouts, in_place=false]
  - <<: *past_int
    name: large-counts-among-neighbours
    collective: [neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw]
    topology: star
  - name: long
    idiom: long_run
    strength: 1
    form: [blocking, nonblocking, persistent]
    optional: true
  - name: algorithms
    algorithm: all
    type: [f32, f64]
    without: shape=contiguous,strided,vector,shifted,negative,swapped,vector_to_plain,plain_to_vector
    optional: true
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
