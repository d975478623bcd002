# Defects of libraries that collcheck reports as "known". docs/known-defects.md explains the fields.
# Each entry has a plain MPI program in tests/defects that shows it without collcheck, and a row in
# tests/defects/reproducers.tsv that says how to run it.
format: 1
defects:
  - id: open-mpi-unsigned-long-compared-as-signed
    library: Open MPI
    versions: {from: 4.1.2, to: 4.1.4}
    when:
      type: unsigned_long
      op: [min, max]
      np: {from: 2}
    predicts: {kind: wrong-result, cause: signedness}
    reason: MPI_MIN and MPI_MAX compare MPI_UNSIGNED_LONG as signed. MPI_UINT64_T is not affected.
    reference: https://github.com/open-mpi/ompi/issues/10648

  - id: open-mpi-offset-compared-as-unsigned
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      type: offset
      op: [min, max]
      np: {from: 2}
    predicts: {kind: wrong-result, cause: signedness}
    reason: MPI_MIN and MPI_MAX compare MPI_OFFSET as unsigned, so -1 is larger than 5.

  - id: open-mpi-small-integer-sum-saturates
    library: Open MPI
    versions: {from: 4.1.0, to: 5.0.11}
    cpu: avx
    when:
      type: [i8, u8, i16, u16, signed_char, unsigned_char, short, unsigned_short]
      op: sum
      inputs: overflow
      np: {from: 2}
    predicts: {kind: wrong-result, cause: saturation}
    reason: >-
      An overflowing 8- or 16-bit MPI_SUM saturates in the vector loop and wraps around in the remainder, so
      the answer depends on the index. OMPI_MCA_op=^avx avoids it.
    reference: https://github.com/open-mpi/ompi/issues/8045

  - id: open-mpi-ring-reorders-operands
    library: Open MPI
    versions: {from: 4.1.0, to: 5.0.11}
    when:
      collective: allreduce
      algorithm: [ring, segmented_ring]
      form: blocking
      op: user_compose
      np: {from: 2}
      count: {from: 2}
    predicts: {kind: wrong-result, cause: operand-order}
    reason: A forced ring allreduce applies a non-commutative op out of rank order.
    reference: https://github.com/open-mpi/ompi/issues/7765

  - id: open-mpi-ring-iallreduce-reorders-operands
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: allreduce
      algorithm: [ring, rabenseifner]
      form: [nonblocking, persistent]
      op: user_compose
      np: {from: 2}
    predicts: {kind: wrong-result, cause: operand-order}
    reason: >-
      A forced ring MPI_Iallreduce applies a non-commutative op out of rank order. With such an op,
      rabenseifner falls back to the ring.

  - id: open-mpi-tree-reduce-reorders-operands
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: reduce
      algorithm: [chain, pipeline, binary, binomial]
      form: blocking
      op: user_compose
      np: {from: 2}
    predicts: {kind: wrong-result, cause: operand-order}
    reason: A forced chain or tree MPI_Reduce applies a non-commutative op out of rank order.

  - id: open-mpi-chain-ireduce-reorders-operands
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: reduce
      algorithm: [chain, rabenseifner]
      form: [nonblocking, persistent]
      op: user_compose
      np: {from: 2}
    predicts: {kind: wrong-result, cause: operand-order}
    reason: >-
      A forced chain MPI_Ireduce applies a non-commutative op out of rank order. With such an op, rabenseifner
      falls back to the chain.

  - id: open-mpi-reduce-scatter-reorders-operands
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: reduce_scatter
      algorithm: [recursive_halving, ring]
      form: blocking
      op: user_compose
      np: {from: 2}
    predicts: {kind: wrong-result, cause: operand-order}
    reason: A forced ring or halving MPI_Reduce_scatter applies a non-commutative op out of rank order.

  - id: open-mpi-lone-alltoallw-scales-displacements
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: alltoallw
      form: blocking
      smallest_comm: 1
      in_place: false
      layout: [gapped, descending]
    corrupts_memory: true
    reason: On one rank, MPI_Alltoallw multiplies its byte displacements by the type's extent.

  - id: open-mpi-lone-alltoallw-scales-first-displacement
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: alltoallw
      form: blocking
      smallest_comm: 1
      in_place: false
      shape: negative
    corrupts_memory: true
    reason: >-
      On one rank, MPI_Alltoallw multiplies its byte displacements by the type's extent. With a negative lower
      bound, even a block with no gap before it has a displacement.

  - id: open-mpi-empty-ialltoallv-breaks-next-call
    library: Open MPI
    versions: {from: 4.1.2, to: 4.1.6}
    when:
      collective: [alltoallv, alltoallw]
      form: [nonblocking, persistent]
      in_place: true
      layout: single
      np: {from: 3}
    predicts: {kind: hang}
    reason: >-
      A rank with only empty blocks in an in-place MPI_Ialltoallv or MPI_Ialltoallw falls out of step, and the
      next nonblocking collective on the communicator hangs.

  - id: open-mpi-empty-ialltoallw-hangs
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: alltoallw
      form: [nonblocking, persistent]
      in_place: true
      layout: single
      smallest_comm: [4, 6, 8, 10, 12, 14, 16]
    predicts: {kind: hang}
    reason: >-
      On an even number of ranks, an in-place MPI_Ialltoallw waits for an empty message from the rank
      opposite, which sends none if all of its blocks are empty.

  - id: open-mpi-ireduce-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: reduce
      form: [nonblocking, persistent]
      shape: [shifted, negative]
      op: user_sum
      np: {from: 3}
      count: {from: 2}
    corrupts_memory: true
    reason: MPI_Ireduce writes outside its own scratch memory when the type's lower bound is not 0.

  - id: open-mpi-long-ireduce-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: reduce
      form: [nonblocking, persistent]
      shape: [shifted, negative]
      op: user_sum
      np: 2
      in_place: true
      bytes: {from: 65536}
    corrupts_memory: true
    reason: >-
      On two ranks, a long in-place MPI_Ireduce writes outside its own scratch memory when the type's lower
      bound is not 0.

  - id: open-mpi-chain-ireduce-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: reduce
      algorithm: [chain, rabenseifner]
      form: [nonblocking, persistent]
      shape: [shifted, negative]
      np: {from: 2}
      count: {from: 1}
    corrupts_memory: true
    reason: >-
      A forced chain MPI_Ireduce writes outside its own scratch memory when the type's lower bound is not 0.
      Rabenseifner falls back to the chain.

  - id: open-mpi-allreduce-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: allreduce
      form: blocking
      shape: [shifted, negative]
      op: user_sum
      np: {from: 2}
      smallest_comm: {to: 3}
      bytes: [{from: 4096, to: 8191}, {from: 16384, to: 262143}]
    corrupts_memory: true
    reason: >-
      On two or three ranks MPI_Allreduce picks the ring for these sizes, which writes outside its own scratch
      memory when the type's lower bound is not 0.

  - id: open-mpi-tiny-allreduce-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: allreduce
      form: blocking
      shape: [shifted, negative]
      op: user_sum
      np: {from: 2}
      smallest_comm: {to: 7}
      count: {from: 2}
      bytes: {to: 15}
    corrupts_memory: true
    reason: >-
      On up to seven ranks MPI_Allreduce picks the ring for a few bytes, which writes outside its own scratch
      memory when the type's lower bound is not 0.

  - id: open-mpi-ring-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: allreduce
      algorithm: [ring, segmented_ring]
      form: blocking
      shape: [shifted, negative]
      np: {from: 2}
      count: {from: 2}
    corrupts_memory: true
    reason: >-
      A forced ring MPI_Allreduce writes outside its own scratch memory when the type's lower bound is not 0.

  - id: open-mpi-ring-iallreduce-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: allreduce
      algorithm: [ring, rabenseifner]
      form: [nonblocking, persistent]
      shape: [shifted, negative]
      in_place: true
      np: {from: 2}
      count: {from: 1}
    corrupts_memory: true
    reason: >-
      A forced in-place ring MPI_Iallreduce writes outside its own scratch memory when the type's lower bound
      is not 0. Rabenseifner falls back to the ring.

  - id: open-mpi-split-bcast-mismatches-types
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: bcast
      algorithm: [split_binary_tree, scatter_allgather, scatter_allgather_ring]
      form: blocking
      shape: [vector_to_plain, plain_to_vector]
      np: {from: 2}
      count: {from: 1}
    predicts:
      - {kind: error}
      - {kind: hang}
    reason: >-
      In a forced MPI_Bcast that splits the message, each rank cuts the message at whole items of its own
      type, so the pieces do not match when the types differ.

  - id: open-mpi-segmented-bcast-mismatches-types
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: bcast
      algorithm: [chain, pipeline, binary_tree, binomial, knomial]
      segment: {from: 1}
      form: blocking
      shape: [vector_to_plain, plain_to_vector]
      type: [double_int, long_int, short_int, long_double_int]
      np: {from: 2}
      bytes: {from: 1025}
    corrupts_memory: true
    reason: >-
      In an MPI_Bcast with a segment size, each rank cuts the message at whole items of its own type, so the
      pieces do not match when the types differ. A receiver may overrun its buffer.

  - id: open-mpi-segmented-bcast-mismatches-wide-types
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: bcast
      algorithm: [chain, pipeline, binary_tree, binomial, knomial]
      segment: 20000
      form: blocking
      shape: [vector_to_plain, plain_to_vector]
      type: [long_double, complex_f64, complex_long_double]
      np: {from: 2}
      bytes: {from: 20001}
    corrupts_memory: true
    reason: >-
      In an MPI_Bcast with a segment size, each rank cuts the message at whole items of its own type, so the
      pieces do not match when the types differ. A receiver may overrun its buffer.

  - id: open-mpi-chain-ibcast-mismatches-types
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      collective: bcast
      algorithm: chain
      form: [nonblocking, persistent]
      shape: [vector_to_plain, plain_to_vector]
      np: {from: 2}
      bytes: {from: 16385}
    predicts:
      - {kind: error}
      - {kind: hang}
    reason: >-
      In a forced chain MPI_Ibcast, each rank cuts the message at whole items of its own type, so the pieces
      do not match when the types differ.

  - id: open-mpi-bruck-alltoall-mixes-types
    library: Open MPI
    versions: {from: 4.1.2, to: 4.1.6}
    when:
      collective: alltoall
      algorithm: modified_bruck
      in_place: false
      shape: [vector_to_plain, plain_to_vector]
      np: {from: 2}
      count: {from: 1}
    corrupts_memory: true
    reason: >-
      Bruck's MPI_Alltoall lays out the receive buffer by the send type, and writes outside it or into its
      holes.

  - id: open-mpi-in-place-sparbit-moves-nothing
    library: Open MPI
    versions: {from: 5.0.7, to: 5.0.11}
    when:
      collective: allgather
      algorithm: sparbit
      in_place: true
      np: {from: 2}
      count: {from: 1}
    predicts: {kind: wrong-result, cause: unwritten}
    reason: >-
      A forced sparbit MPI_Allgather uses the send count in place too, where MPI says that it is ignored.

  - id: open-mpi-sparbit-mixes-types
    library: Open MPI
    versions: {from: 5.0.7, to: 5.0.11}
    when:
      collective: allgather
      algorithm: sparbit
      in_place: false
      shape: [vector_to_plain, plain_to_vector]
      np: {from: 2}
      count: {from: 1}
    corrupts_memory: true
    reason: >-
      A forced sparbit MPI_Allgather counts items of the receive type with the send count, and can leave its
      buffer.

  - id: open-mpi-sparbit-allgatherv-mixes-types
    library: Open MPI
    versions: {from: 5.0.7, to: 5.0.11}
    when:
      collective: allgatherv
      algorithm: sparbit
      in_place: false
      shape: [vector_to_plain, plain_to_vector]
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A forced sparbit MPI_Allgatherv mixes up its send and receive arguments when the types differ, and can
      overrun its buffer.

  - id: mpich-unsigned-compared-as-signed
    library: MPICH
    versions: 4.0.2
    when:
      type: [u8, u16, u32, u64, unsigned_char, unsigned_short, unsigned, unsigned_long, unsigned_long_long]
      op: [min, max]
      np: {from: 2}
    predicts: {kind: wrong-result, cause: signedness}
    reason: MPI_MIN and MPI_MAX compare unsigned integers as signed.
    reference: https://github.com/pmodels/mpich/issues/6083

  - id: mpich-in-place-reduce-crashes
    library: MPICH
    versions: {from: 4.0.2, to: 4.1.1}
    when:
      collective: reduce
      form: blocking
      in_place: true
      root: {from: 1}
      bytes: {from: 2049}
    predicts: {kind: crash}
    reason: An in-place MPI_Reduce of more than 2 KiB to a root other than 0 crashes at the root.
    reference: https://github.com/pmodels/mpich/issues/6540

  - id: mpich-max-differs-between-ranks
    library: MPICH
    versions: {from: 4.0.2, to: 5.0.2}
    when:
      collective: allreduce
      op: [min, max]
      inputs: special
      np: {from: 2}
      bytes: {to: 2048}
    predicts: {kind: ranks-differ, cause: nan-or-zero}
    reason: >-
      With a NaN, or zeros of both signs, a short MPI_MIN or MPI_MAX allreduce gives the ranks different bits.

  - id: mpich-gather-init-copies-early
    library: MPICH
    versions: {from: 4.0.2, to: 4.2.1}
    when:
      collective: gather
      form: persistent
      count: {from: 1}
    predicts:
      - {kind: wrong-result, cause: stale}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      A persistent gather copies the root's block, and every block of less than 1 KiB, when it is created and
      not when it starts.

  - id: mpich-restarted-scatter-sends-too-little
    library: MPICH
    versions: {from: 4.0.2, to: 4.2.1}
    when:
      collective: scatter
      form: persistent
      np: {from: 2}
      count: {from: 1}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: A persistent scatter works only once. Its second start continues from the counts of the first.

  - id: mpich-restarted-allgather-sends-too-much
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgather
      form: persistent
      np: {from: 2}
      smallest_comm: [1, 2, 4, 8, 16, 32, 64]
      bytes: {from: 1, to: 262143}
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, the second start of a persistent allgather continues from the counts of the
      first, and reads beyond its buffer.

  - id: mpich-restarted-allgather-sends-too-much-in-larger-half
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgather
      form: persistent
      comm: split
      np: [7, 15]
      bytes: {from: 1, to: 131071}
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, the second start of a persistent allgather continues from the counts of the
      first, and reads beyond its buffer.

  - id: mpich-restarted-allgather-frees-derived-type
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgather
      form: persistent
      smallest_comm: 1
      shape: [contiguous, strided, vector, shifted, negative, swapped, plain_to_vector]
      bytes: {to: 524287}
    corrupts_memory: true
    reason: >-
      Each start of a persistent allgather drops a reference to its receive type, so the type is freed while
      in use.

  - id: mpich-restarted-allgather-frees-element-type
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgather
      form: persistent
      smallest_comm: 1
      type: [f16, bf16, e4m3, e5m2, float_int, double_int, long_int, short_int, long_double_int]
      bytes: {to: 524287}
    corrupts_memory: true
    reason: >-
      Each start of a persistent allgather drops a reference to its receive type, so the type is freed while
      in use. The library builds these types as derived ones, or collcheck does.

  - id: mpich-lone-allgatherv-ignores-displacement
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgatherv
      smallest_comm: 1
      in_place: false
      layout: [gapped, descending]
    predicts:
      - {kind: gap-written}
      - {kind: overrun}
      - {kind: wrong-result, cause: misplaced}
      - {kind: wrong-result, cause: unwritten}
    reason: On one rank, MPI_Allgatherv puts its block at displacement 0.

  - id: mpich-forced-bruck-iallgatherv-ignores-displacements
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgatherv
      algorithm: tsp_brucks
      layout: [gapped, descending]
    corrupts_memory: true
    reason: A forced tsp_brucks MPI_Iallgatherv misplaces blocks whose displacements are not back to back.

  - id: mpich-forced-iallgatherv-ignores-lower-bound
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgatherv
      algorithm: [tsp_brucks, tsp_ring]
      shape: [shifted, negative]
    corrupts_memory: true
    reason: >-
      A forced tsp_ring or tsp_brucks MPI_Iallgatherv misses its own scratch buffer by the type's lower bound.

  - id: mpich-forced-iallgatherv-mixes-types
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgatherv
      algorithm: [tsp_recexch_doubling, tsp_recexch_halving]
      in_place: false
      shape: [vector_to_plain, plain_to_vector]
    corrupts_memory: true
    reason: >-
      A forced recursive exchange in MPI_Iallgatherv gives wrong data, or crashes, when the send and receive
      types differ.

  - id: mpich-allgatherv-splits-by-own-type
    library: MPICH
    versions: 4.0.2
    when:
      situation: legal_derived_type
      collective: allgatherv
      form: blocking
      np: {from: 4}
      bytes: {from: 128K}
    predicts: {kind: error}
    reason: >-
      Each rank cuts a large MPI_Allgatherv into pieces by its own receive type, so ranks with different types
      disagree on the pieces.

  - id: mpich-in-place-ialltoallw-truncates
    library: MPICH
    versions: 4.0.2
    when:
      collective: alltoallw
      form: [nonblocking, persistent]
      in_place: true
      shape: [contiguous, vector, shifted, negative, swapped, plain_to_vector]
      np: {from: 3}
    corrupts_memory: true
    reason: >-
      An in-place MPI_Ialltoallw measures a peer's block with the type of the rank's own block. If the two
      differ in size the receive fails, and unwritten scratch memory is copied to the output.

  - id: mpich-reduce-scatter-ignores-trailing-hole
    library: MPICH
    versions: {from: 4.0.2, to: 5.0.2}
    when:
      collective: [reduce_scatter, reduce_scatter_block]
      op: user_compose
      shape: strided
      np: {from: 2}
      smallest_comm: [1, 2, 4, 8, 16, 32, 64]
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, a non-commutative reduce-scatter of equal blocks overruns its scratch memory
      if the type ends in a hole.

  - id: mpich-reduce-scatter-ignores-trailing-hole-in-larger-half
    library: MPICH
    versions: {from: 4.0.2, to: 5.0.2}
    when:
      collective: [reduce_scatter, reduce_scatter_block]
      op: user_compose
      shape: strided
      comm: split
      np: [7, 15]
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, a non-commutative reduce-scatter of equal blocks overruns its scratch memory
      if the type ends in a hole.

  - id: mpich-lone-reduce-scatter-ignores-trailing-hole
    library: MPICH
    versions: {from: 4.0.2, to: 5.0.2}
    when:
      collective: [reduce_scatter, reduce_scatter_block]
      form: persistent
      op: user_compose
      shape: strided
      np: 1
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, a non-commutative reduce-scatter of equal blocks overruns its scratch memory
      if the type ends in a hole. A persistent one does so on one rank too.

  - id: mpich-in-place-reduce-scatter-aborts
    library: MPICH
    versions: 4.0.2
    when:
      collective: reduce_scatter
      in_place: true
      layout: single
      np: {from: 2}
      bytes: {from: 524224}
    predicts: {kind: crash}
    reason: >-
      An in-place MPI_Reduce_scatter of 512 KiB or more in all aborts if a rank's block overlaps the place of
      its result.

  - id: mpich-in-place-reduce-scatter-aborts-on-many-blocks
    library: MPICH
    versions: 4.0.2
    when:
      collective: reduce_scatter
      in_place: true
      layout: empty
      np: {from: 2}
      bytes: {from: 262144}
    predicts: {kind: crash}
    reason: >-
      An in-place MPI_Reduce_scatter of 512 KiB or more in all aborts if a rank's block overlaps the place of
      its result.

  - id: mpich-reduce-ignores-lower-bound
    library: MPICH
    versions: {from: 4.1.2, to: 5.0.2}
    when:
      collective: reduce
      form: blocking
      op: user_sum
      shape: [shifted, negative]
      np: {from: 2}
      count: {from: 1}
    corrupts_memory: true
    reason: >-
      After a few calls, MPI_Reduce moves to shared memory, and misses its cell there by the type's lower
      bound. With a root other than 0, it may also free a pointer that is off by as much.

  - id: mpich-allreduce-ignores-lower-bound
    library: MPICH
    versions: {from: 4.1.2, to: 5.0.2}
    when:
      collective: allreduce
      form: blocking
      op: user_sum
      shape: [shifted, negative]
      np: {from: 2}
      count: {from: 1}
    corrupts_memory: true
    reason: >-
      After a few calls, MPI_Allreduce moves to shared memory, and misses its cell there by the type's lower
      bound.

  - id: mpich-gather-splits-elements
    library: MPICH
    versions: 4.0.2
    when:
      collective: gather
      type: [double_int, long_int, short_int, long_double_int, complex_long_double]
      np: {from: 4}
      bytes: {from: 1024}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On UCX, a message of over 8 KiB into memory with holes is cut short where a fragment ends inside an
      element. A gather meets this when it forwards blocks as bytes.

  - id: mpich-5-gather-splits-elements
    library: MPICH
    versions: 5.0.2
    when:
      collective: gather
      type: [double_int, long_int, short_int, long_double_int, complex_long_double]
      np: {from: 4}
      bytes: {from: 1024}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On UCX, a message of over 8 KiB into memory with holes is cut short where a fragment ends inside an
      element. A gather meets this when it forwards blocks as bytes.

  - id: mpich-scatter-splits-elements
    library: MPICH
    versions: 4.0.2
    when:
      collective: scatter
      type: [double_int, long_int, short_int, long_double_int, complex_long_double]
      np: {from: 2}
      bytes: {from: 8193}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On UCX, a message of over 8 KiB into memory with holes is cut short where a fragment ends inside an
      element. A scatter meets this when it forwards blocks as bytes.

  - id: mpich-in-place-alltoall-splits-elements
    library: MPICH
    versions: 4.0.2
    when:
      collective: [alltoall, alltoallv, alltoallw]
      type: [double_int, long_int, short_int, long_double_int, complex_long_double]
      in_place: true
      np: {from: 2}
      bytes: {from: 7937}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On UCX, a message of over 8 KiB into memory with holes is cut short where a fragment ends inside an
      element. An exchange in place meets this because it sends a packed copy.

  - id: mpich-contiguous-send-splits-elements
    library: MPICH
    versions: 4.0.2
    when:
      collective: [bcast, gather, gatherv, scatter, scatterv, alltoall, alltoallv, alltoallw]
      type: complex_long_double
      shape: plain_to_vector
      np: {from: 2}
      bytes: {from: 8193}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On UCX, a message of over 8 KiB into memory with holes is cut short where a fragment ends inside an
      element. A contiguous send of 32-byte elements meets this.
