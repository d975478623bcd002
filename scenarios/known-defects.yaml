# Defects of libraries that collcheck reports as "known". docs/known-defects.md explains the fields.
# Each entry has a plain program in tests/defects that shows it without collcheck, and a row in
# tests/defects/reproducers.tsv that says how to run it, and how it then fails.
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
      type: [i8, u8, i16, u16, signed_char, unsigned_char, short, unsigned_short, integer1, integer2]
      op: sum
      inputs: overflow
      np: {from: 2}
    predicts: {kind: wrong-result, cause: saturation}
    reason: >-
      An overflowing 8- or 16-bit MPI_SUM saturates in the vector loop and wraps around in the remainder, so
      the answer depends on the index. OMPI_MCA_op=^avx avoids it.
    reference: https://github.com/open-mpi/ompi/issues/8045

  - id: open-mpi-real16-is-taken-for-long-double
    library: Open MPI
    versions: 4.1.4
    when:
      type: [real16, complex32]
      op: [sum, prod, min, max]
      np: {from: 2}
    predicts: {kind: wrong-result, cause: taken-for-x87}
    reason: >-
      On x86, the predefined ops take MPI_REAL16 and MPI_COMPLEX32, which are IEEE binary128, for x87's long
      double.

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
      - &lone_block_in_place
        collective: alltoallw
        form: [nonblocking, persistent]
        in_place: true
        layout: single
        smallest_comm: [4, 6, 8, 10, 12, 14, 16]
      - {<<: *lone_block_in_place, comm: split, smallest_comm: [3, 5, 7], np: [7, 11, 15]}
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
      - {kind: wrong-result, cause: misplaced}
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
      type: [long_double, complex_f64, complex_long_double, real16, complex16, complex32, double_complex, 2double_precision]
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
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      collective: allreduce
      comm: &intracomms [world, reversed, rotated, split, session]
      op: [min, max]
      inputs: special
      np: {from: 2}
      bytes: {to: 2048}
    predicts: {kind: ranks-differ, cause: nan-or-zero}
    reason: >-
      With a NaN, or zeros of both signs, a short MPI_MIN or MPI_MAX allreduce gives the ranks different bits.

  - id: mvapich-max-differs-between-ranks-at-first
    library: MVAPICH
    versions: 4.1
    when:
      collective: allreduce
      comm: *intracomms
      op: [min, max]
      inputs: special
      np: {from: 2}
      bytes: {from: 2049, to: 32767}
    predicts: {kind: ranks-differ, cause: nan-or-zero}
    reason: >-
      In the first few calls on a communicator, a NaN or zeros of both signs give the ranks different bits in an
      MPI_MIN or MPI_MAX allreduce of up to 32 KiB.

  - id: mpich-forced-max-differs-between-ranks
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      collective: allreduce
      algorithm:
        [recursive_doubling, sched_recursive_doubling, tsp_recexch_single_buffer, tsp_recexch_multiple_buffer]
      op: [min, max]
      inputs: special
      np: {from: 2}
    predicts: {kind: ranks-differ, cause: nan-or-zero}
    reason: >-
      With a NaN, or zeros of both signs, a forced recursive doubling or exchange gives the ranks different
      bits for MPI_MIN or MPI_MAX, at any size.

  - id: mpich-gather-init-copies-early
    libraries: {MPICH: {from: 4.0.2, to: 4.2.1}, Intel MPI: 2021.18.1}
    when:
      - {collective: gather, form: persistent, comm: *intracomms, count: {from: 1}}
      # On an intercommunicator, only a gather of under 2,048 items in all takes this path.
      - {collective: gather, form: persistent, comm: &intercomms [inter, inter_split], count: {from: 1, to: 2047}}
      - {collective: gather, form: persistent, idiom: changing_counts, count: {from: 1, to: 32767}}
    predicts:
      - {kind: wrong-result, cause: stale}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      A persistent gather copies the root's block, and every block of less than 1 KiB, when it is created and
      not when it starts.

  - id: mpich-inter-allgather-init-copies-early
    libraries: {MPICH: 4.0.2, Intel MPI: 2021.18.1}
    when:
      collective: allgather
      form: persistent
      comm: *intercomms
      count: {from: 1}
    predicts: {kind: wrong-result, cause: stale}
    reason: >-
      On an intercommunicator, a persistent allgather starts with a gather in each group, which copies some of
      the blocks when the request is created and not when it starts.

  - id: mpich-restarted-scatter-sends-too-little
    libraries: {MPICH: {from: 4.0.2, to: 4.2.1}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      - {collective: scatter, form: persistent, comm: *intracomms, np: {from: 2}, count: {from: 1}}
      # On an intercommunicator, only a scatter of under 2,048 items in all takes this path.
      - {collective: scatter, form: persistent, comm: *intercomms, np: {from: 3}, count: {from: 1, to: 1023}}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: A persistent scatter works only once. Its second start continues from the counts of the first.

  - id: mpich-restarted-scatter-fails-on-empty-items
    libraries: {MPICH: {from: 4.0.2, to: 4.2.1}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      idiom: empty_types
      collective: scatter
      form: persistent
      np: {from: 3}
    predicts:
      - {kind: error}
      - {kind: hang}
    reason: >-
      The second start of a persistent scatter continues from the counts of the first, also when the items are
      of a type of size 0.

  - id: mpich-restarted-inter-reduce-scatter-sends-too-little
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      collective: reduce_scatter_block
      form: persistent
      comm: *intercomms
      np: {from: 3}
      count: {from: 1}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On an intercommunicator, a persistent MPI_Reduce_scatter_block works only once. It ends with a scatter in
      each group, whose second start continues from the counts of the first.

  # MPICH picks the algorithm by bytes without padding, and "bytes" counts the padding: up to 32 for 20.
  - id: mpich-restarted-allgather-sends-too-much
    libraries: {MPICH: 4.0.2, Intel MPI: 2021.18.1}
    when:
      - collective: allgather
        form: persistent
        comm: *intracomms
        np: {from: 2}
        smallest_comm: [1, 2, 4, 8, 16, 32, 64]
        bytes: {to: 262143}
      - collective: allgather
        form: persistent
        comm: *intracomms
        type: &padded_pairs [double_int, long_int, short_int, long_double_int]
        smallest_comm: 2
        bytes: {to: 419430}
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, the second start of a persistent allgather continues from the counts of the
      first, and reads beyond its buffer. Even an empty one drops a reference to its receive type.

  - id: mpich-restarted-allgather-sends-too-much-in-larger-half
    libraries: {MPICH: 4.0.2, Intel MPI: 2021.18.1}
    when:
      - {collective: allgather, form: persistent, comm: split, np: [7, 15], bytes: {to: 131071}}
      - {collective: allgather, form: persistent, comm: split, np: 7, type: *padded_pairs, bytes: {to: 209715}}
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, the second start of a persistent allgather continues from the counts of the
      first, and reads beyond its buffer.

  - id: mpich-forced-restarted-allgather-sends-too-much
    library: MPICH
    versions: 4.0.2
    when:
      collective: allgather
      algorithm: sched_recursive_doubling
      form: persistent
    corrupts_memory: true
    reason: >-
      At any size, the second start of a persistent allgather by forced recursive doubling continues from the
      counts of the first. Each start also drops a reference to the receive type.

  - id: mpich-restarted-allgather-frees-derived-type
    libraries: {MPICH: 4.0.2, Intel MPI: 2021.18.1}
    when:
      - collective: allgather
        form: persistent
        smallest_comm: 1
        shape: [contiguous, strided, vector, shifted, negative, swapped, plain_to_vector]
        bytes: {to: 524287}
      - collective: allgather
        form: persistent
        smallest_comm: 1
        idiom: [bottom, empty_types, mixed_empties, one_item, nested_types, backwards]
        bytes: {to: 524287}
    corrupts_memory: true
    reason: >-
      Each start of a persistent allgather drops a reference to its receive type, so the type is freed while
      in use.

  - id: mpich-restarted-allgather-frees-element-type
    libraries: {MPICH: 4.0.2, Intel MPI: 2021.18.1}
    when:
      - collective: allgather
        form: persistent
        smallest_comm: 1
        type: [f16, bf16, e4m3, e5m2, float_int]
        bytes: {to: 524287}
      - {collective: allgather, form: persistent, smallest_comm: 1, type: *padded_pairs, bytes: {to: 838860}}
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

  - id: mpich-lone-allgatherv-overwrites-other-data
    library: MPICH
    versions: 4.0.2
    when:
      # A few elements of one or two bytes are too little to tell this from another cause.
      - collective: allgatherv
        smallest_comm: 1
        in_place: false
        layout: [gapped, descending]
        type:
          [i8, u8, e4m3, e5m2, signed_char, unsigned_char, char, bool, byte, integer1, character,
           i16, u16, f16, bf16, short, unsigned_short, integer2]
        bytes: {from: 2, to: 32}
      - {collective: allgatherv, smallest_comm: 1, in_place: false, idiom: backwards}
    corrupts_memory: true
    reason: >-
      On one rank, MPI_Allgatherv writes its block over whatever is at displacement 0. With a negative extent,
      that is before the buffer.

  - id: mpich-forced-bruck-iallgatherv-ignores-displacements
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      collective: allgatherv
      algorithm: tsp_brucks
      layout: [gapped, descending]
    corrupts_memory: true
    reason: A forced tsp_brucks MPI_Iallgatherv misplaces blocks whose displacements are not back to back.

  - id: mpich-forced-iallgatherv-ignores-lower-bound
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1}
    when:
      collective: allgatherv
      algorithm: [tsp_brucks, tsp_ring]
      shape: [shifted, negative]
    corrupts_memory: true
    reason: >-
      A forced tsp_ring or tsp_brucks MPI_Iallgatherv misses its own scratch buffer by the type's lower bound.

  - id: mpich-forced-iallgatherv-mixes-types
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1}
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
      - {situation: legal_derived_type, collective: allgatherv, form: blocking, np: 2, bytes: {from: 256K}}
      - {situation: legal_derived_type, collective: allgatherv, form: blocking, np: {from: 3}, bytes: {from: 32769}}
    predicts: {kind: error}
    reason: >-
      Each rank cuts a large MPI_Allgatherv into pieces by its own receive type, so ranks with different types
      disagree on the pieces.

  - id: mpich-5-allgatherv-splits-by-own-type
    libraries: {MPICH: 5.0.2, MVAPICH: 4.1}
    when:
      - {situation: legal_derived_type, collective: allgatherv, np: 2, bytes: {from: 256K}}
      - {situation: legal_derived_type, collective: allgatherv, np: {from: 3}, bytes: {from: 32769}}
      - {idiom: one_item, collective: allgatherv, np: {from: 2}, bytes: {from: 16K}}
    corrupts_memory: true
    reason: >-
      Each rank cuts a large MPI_Allgatherv into pieces by its own receive type, so ranks with different types
      disagree on the pieces. A receive is truncated, and its process can then crash outside the call.

  - id: mpich-in-place-ialltoallw-truncates
    library: MPICH
    versions: 4.0.2
    when:
      - collective: alltoallw
        form: [nonblocking, persistent]
        in_place: true
        shape: [contiguous, vector, shifted, negative, swapped, plain_to_vector]
        np: {from: 3}
      - {collective: alltoallw, form: [nonblocking, persistent], in_place: true, idiom: one_item, np: {from: 2}}
    corrupts_memory: true
    reason: >-
      An in-place MPI_Ialltoallw measures a peer's block with the type of the rank's own block. If the two
      differ in size the receive fails, and unwritten scratch memory is copied to the output.

  - id: mpich-reduce-scatter-ignores-trailing-hole
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      collective: [reduce_scatter, reduce_scatter_block]
      comm: *intracomms
      op: user_compose
      shape: strided
      np: {from: 2}
      smallest_comm: [1, 2, 4, 8, 16, 32, 64]
    corrupts_memory: true
    reason: >-
      On a power of two of ranks, a non-commutative reduce-scatter of equal blocks overruns its scratch memory
      if the type ends in a hole.

  - id: mpich-reduce-scatter-ignores-trailing-hole-in-larger-half
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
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
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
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
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1}
    when:
      collective: reduce_scatter
      in_place: true
      layout: [single, empty]
      np: {from: 2}
      bytes: {from: 523904}
    predicts: {kind: crash}
    reason: >-
      An in-place MPI_Reduce_scatter of 512 KiB or more in all aborts if a rank's block overlaps the place of
      its result.

  # The blocks of the layout "empty" add up to 1.75 times "bytes" on 6 ranks, twice on 8, and 4 times on 16.
  - id: mpich-in-place-reduce-scatter-aborts-on-many-blocks
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1}
    when:
      - {collective: reduce_scatter, in_place: true, layout: empty, np: {from: 6}, bytes: {from: 299008}}
      - {collective: reduce_scatter, in_place: true, layout: empty, np: {from: 8}, bytes: {from: 130816}}
    predicts: {kind: crash}
    reason: >-
      An in-place MPI_Reduce_scatter of 512 KiB or more in all aborts if a rank's block overlaps the place of
      its result.

  - id: mpich-forced-in-place-reduce-scatter-aborts
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1}
    when:
      collective: reduce_scatter
      algorithm: [pairwise, sched_pairwise]
      in_place: true
      layout: [uneven, empty, single]
      np: {from: 2}
      count: {from: 1}
    predicts: {kind: crash}
    reason: >-
      At any size, a forced pairwise MPI_Reduce_scatter in place aborts if a rank's block overlaps the place
      of its result.

  - id: mpich-forced-reduce-scatter-does-not-decline
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      - collective: reduce_scatter
        algorithm: [noncommutative, sched_noncommutative]
        layout: [uneven, empty, single]
        np: {from: 2}
        count: {from: 1}
      - collective: reduce_scatter
        algorithm: noncommutative
        np: [3, {from: 5, to: 7}, {from: 9, to: 15}, {from: 17, to: 31}, {from: 33, to: 63}]
    corrupts_memory: true
    reason: >-
      A forced noncommutative MPI_Reduce_scatter does not decline unequal blocks, nor, if it is blocking, ranks
      that are no power of two. It aborts, or in a build without assertions overruns its scratch memory.

  - id: mpich-forced-lone-reduce-aborts
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1}
    when:
      collective: reduce
      algorithm: [tsp_tree, tsp_ring]
      form: persistent
      smallest_comm: 1
    predicts: {kind: crash}
    reason: >-
      On one rank, MPI_Reduce_init by a forced tsp_tree or tsp_ring aborts, because the root has no child.

  - id: mpich-forced-lone-reduce-scatter-aborts
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      collective: [reduce_scatter, reduce_scatter_block]
      algorithm: tsp_recexch
      form: persistent
      smallest_comm: 1
    predicts: {kind: crash}
    reason: >-
      On one rank, a persistent reduce-scatter by a forced tsp_recexch crashes, because its last copy depends
      on a step that does not exist.

  - id: mpich-forced-lone-igather-moves-nothing
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      collective: gather
      algorithm: tsp_tree
      smallest_comm: 1
      in_place: false
      count: {from: 1}
    predicts: {kind: wrong-result, cause: unwritten}
    reason: >-
      On one rank, MPI_Igather by a forced tsp_tree takes the root for a leaf, and never copies its block.

  - id: mpich-forced-ibcast-ignores-root
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      collective: bcast
      algorithm: [tsp_scatterv_recexch_allgatherv, tsp_scatterv_ring_allgatherv]
      root: {from: 1}
      count: {from: 1}
    corrupts_memory: true
    reason: >-
      A forced MPI_Ibcast by scatterv and allgatherv places pieces by rank, but sizes them by distance from
      the root. With a root other than 0, it loses data and overruns the buffer.

  - id: mpich-reduce-ignores-lower-bound
    libraries: {MPICH: {from: 4.1.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      - collective: reduce
        form: blocking
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
        count: {from: 1}
      # Each of these starts with an MPI_Reduce within a group.
      - collective: [reduce, allreduce, reduce_scatter, reduce_scatter_block]
        form: blocking
        comm: *intercomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 3}
        count: {from: 1}
    corrupts_memory: true
    reason: >-
      After a few calls, MPI_Reduce moves to shared memory, and misses its cell there by the type's lower
      bound. With a root other than 0, it may also free a pointer that is off by as much.

  - id: mpich-allreduce-ignores-lower-bound
    libraries: {MPICH: {from: 4.1.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      collective: allreduce
      form: blocking
      comm: *intracomms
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
      comm: *intracomms
      type: &splittable [double_int, long_int, short_int, long_double_int, complex_long_double, complex32]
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
      comm: *intracomms
      type: *splittable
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
      - {collective: scatter, comm: *intracomms, type: *splittable, np: {from: 2}, bytes: {from: 8193}}
      - collective: scatter
        comm: *intercomms
        type: *splittable
        np: {from: 3}
        bytes: {from: 8193}
        count: {to: 1023}
      - collective: scatter
        idiom: changing_counts
        type: *splittable
        np: {from: 3}
        bytes: {from: 8193}
        count: {to: 16383}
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
      type: *splittable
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
      - collective:
          [bcast, gather, gatherv, scatter, scatterv, alltoall, alltoallv, alltoallw,
           neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw]
        type: [complex_long_double, complex32]
        shape: plain_to_vector
        np: {from: 2}
        bytes: {from: 7937} # an uneven block has up to two items more
      - collective: [bcast, gather, gatherv]
        idiom: packed_data
        type: *splittable
        np: {from: 2}
        bytes: {from: 7937}
      - collective: allgatherv
        comm: *intercomms
        type: complex_long_double
        shape: plain_to_vector
        bytes: {from: 7937}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On UCX, a message of over 8 KiB into memory with holes is cut short where a fragment ends inside an
      element. A contiguous send of 32-byte elements meets this, and so does data that is sent as MPI_PACKED.

  - id: mpich-inter-gather-splits-elements
    library: MPICH
    versions: {from: 4.0.2, to: 5.0.2}
    when:
      - {collective: allgather, comm: *intercomms, type: *splittable, bytes: {from: 1024}}
      - {collective: gather, comm: *intercomms, type: *splittable, bytes: {from: 1024}, count: {to: 2047}}
      - collective: gather
        comm: *intercomms
        idiom: changing_counts
        type: *splittable
        bytes: {from: 1024}
        count: {to: 32767}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      On UCX, a message of over 8 KiB into memory with holes is cut short where a fragment ends inside an
      element. On an intercommunicator, a gather or allgather meets this when it forwards blocks as bytes.

  # It takes the types that earlier cases of the job have left, so a case that shows it passes alone.
  - id: mpich-many-types-make-pack-drop-bytes
    library: MPICH
    versions: 4.0.2
    when:
      - collective: [alltoall, alltoallv, alltoallw]
        form: blocking
        in_place: true
        shape: [contiguous, shifted]
        np: {from: 2}
      - collective: [alltoall, alltoallv, alltoallw]
        form: blocking
        in_place: true
        idiom: [bottom, one_item, nested_types]
        np: {from: 2}
      - {idiom: packed_data, shape: [contiguous, shifted], count: {from: 1}}
    predicts: {kind: wrong-result, cause: unwritten}
    reason: >-
      Once a process has over 512 types, packing a contiguous derived one drops its last bytes, because a part of
      the handle is taken for the size of an element. A blocking alltoall in place packs each block.

  - id: mpich-inter-ibcast-uses-wrong-root
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      - collective: bcast
        comm: *intercomms
        form: [nonblocking, persistent]
        root_in_group: {from: 1}
        count: {from: 1}
      - {collective: bcast, comm: *intercomms, idiom: mixed_forms, root_in_group: {from: 1}}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      On an intercommunicator, MPI_Ibcast sends to rank 0 of the other group, which then broadcasts from the rank
      that has the root's number. The group gets that rank's old data, or scratch memory.

  - id: mpich-inter-ibcast-aborts-on-missing-root
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1}
    when:
      - collective: bcast
        comm: *intercomms
        form: [nonblocking, persistent]
        np: {from: 5}
        root_in_group: {from: 2}
      - {collective: bcast, comm: *intercomms, idiom: mixed_forms, np: {from: 5}, root_in_group: {from: 2}}
    predicts: {kind: crash}
    reason: >-
      On an intercommunicator, the receiving group of an MPI_Ibcast broadcasts from the rank that has the root's
      number. If it has two ranks or more, but none of that number, they abort.

  - id: mpich-huge-ibcast-fails
    library: MPICH
    versions: 4.0.2
    when:
      collective: bcast
      form: [nonblocking, persistent]
      np: {from: 2}
      bytes: {from: 2G}
    predicts: {kind: error}
    reason: >-
      MPI_Ibcast keeps its length in an int, so a receiver of 2 GiB or more finds that the wrong length has
      arrived, and returns an error.

  # A vector has four elements, so the sides disagree from 512 to 2,047 vectors in all.
  - id: mpich-inter-gather-chooses-by-count
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      - collective: [gather, scatter]
        comm: *intercomms
        shape: [vector_to_plain, plain_to_vector]
        np: {from: 3, to: 8}
        count: {from: 103, to: 1023}
      - collective: [gather, scatter]
        comm: *intercomms
        shape: [vector_to_plain, plain_to_vector]
        np: {from: 9}
        count: {from: 1, to: 511}
    corrupts_memory: true
    reason: >-
      On an intercommunicator, a gather or scatter picks its algorithm by the number of items, and not of bytes.
      Groups whose types differ in size pick different ones, and then hang or leave messages for a later call.

  - id: mpich-neighbor-alltoall-reverses-edges
    library: MPICH
    versions: 4.0.2
    when:
      - {collective: neighbor_alltoall, topology: [multigraph, directed_multigraph], repeated_neighbour: true}
      - {collective: neighbor_alltoall, topology: torus, smallest_comm: 1}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      MPI_Neighbor_alltoall posts its receives in reverse order. That swaps the blocks of duplicate edges in a
      graph, and those of two periodic dimensions that have one rank each.

  - id: mpich-lone-collective-meets-receive
    library: MPICH
    versions: {from: 4.0.2, to: 5.0.2}
    when:
      collective:
        [alltoall, alltoallv, alltoallw, neighbor_allgather, neighbor_allgatherv, neighbor_alltoall,
         neighbor_alltoallv, neighbor_alltoallw]
      idiom: pending_receive
      smallest_comm: 1
    predicts: {kind: hang}
    reason: >-
      On a communicator of one rank, a pending receive for any source and tag takes the message that the collective
      sends to itself, and the collective hangs.

  - id: mpich-neighbor-alltoallv-swaps-directions
    library: MPICH
    versions: 4.0.2
    when:
      collective: [neighbor_alltoallv, neighbor_alltoallw]
      topology: [ring, torus]
      repeated_neighbour: true
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      In a periodic dimension of one or two ranks, MPI_Neighbor_alltoallv and MPI_Neighbor_alltoallw swap the
      blocks of the two directions.

  - id: mpich-neighbor-alltoallw-confuses-degrees
    library: MPICH
    versions: 4.0.2
    when:
      - {collective: neighbor_alltoallw, topology: one_way, np: 2, large_count: false}
      - {collective: neighbor_alltoallw, topology: one_way, np: 2, idiom: mixed_forms}
    predicts: {kind: wrong-result, cause: unwritten}
    reason: >-
      MPI_Neighbor_alltoallw reads a send count for each source, and a receive count for each destination. A
      rank that has no source sends nothing, or whatever its array of receive counts happens to hold.

  - id: mpich-neighbor-alltoallw-takes-stray-counts
    library: MPICH
    versions: 4.0.2
    when:
      - {collective: neighbor_alltoallw, topology: one_way, np: {from: 3}, large_count: false}
      - {collective: neighbor_alltoallw, topology: one_way, np: {from: 3}, idiom: mixed_forms}
    corrupts_memory: true
    reason: >-
      Where a rank's sources and destinations differ in number, MPI_Neighbor_alltoallw takes some counts from the
      wrong array, or from beyond its own copy. It then overruns a buffer, or hangs.

  - id: mpich-real16-is-reduced-as-another-type
    library: MPICH
    versions: 4.0.2
    when:
      type: real16
      op: [sum, prod, min, max]
      np: {from: 2}
    predicts: {kind: wrong-result, cause: any}
    reason: The predefined ops do not take MPI_REAL16 for IEEE binary128, and return garbage.

  - id: mpich-complex32-has-no-ops
    libraries: {MPICH: 4.0.2, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      type: complex32
      op: [sum, prod]
    predicts: {kind: error, message: not defined for this datatype}
    reason: MPI_COMPLEX32 is available, but MPI_SUM and MPI_PROD refuse it.

  - id: mpich-packing-real16-drops-six-bytes
    library: MPICH
    versions: 5.0.2
    when:
      - type: &binary128 [real16, complex32]
        shape: [strided, vector, negative, swapped, vector_to_plain, plain_to_vector]
      - {type: *binary128, idiom: backwards}
      # In these, MPICH derives such a type itself.
      - {type: *binary128, collective: gather, np: {from: 4}, bytes: {from: 1024}}
      - {type: *binary128, collective: allgatherv, comm: *intercomms, layout: [gapped, descending]}
    predicts:
      - {kind: wrong-result, cause: any}
      - {kind: ranks-differ}
      - {kind: input-changed}
    reason: >-
      In a type with holes or with elements out of order, only ten of the 16 bytes of an MPI_REAL16 are copied, as
      if it were x87's long double. A broadcast can write the damaged copy back to its root.

  - id: mpich-bfloat16-ops-keep-one-operand
    library: MPICH
    versions: 5.0.2
    when:
      type: bf16
      op: [prod, min, max]
      np: {from: 2}
    predicts:
      - {kind: wrong-result, cause: any} # each part of a long result is the input of another rank
      - {kind: ranks-differ}
    reason: MPI_PROD, MPI_MIN and MPI_MAX do nothing to MPIX_BFLOAT16, and return no error.

  - id: nccl-lone-average-drops-tail
    library: NCCL
    versions: {from: 2.19.0, to: 2.29.6}
    when:
      smallest_comm: 1
      op: avg
      type: [f16, bf16, f32, f64]
      in_place: false
    remainder: {piece_bytes: 16K, most_pieces: 32, vector_bytes: 16}
    predicts:
      - {kind: wrong-result, cause: unwritten}
      - {kind: not-repeatable}
    reason: >-
      On one rank, a float average gives each thread block count / blocks elements, rounded down. At some
      counts above 16 KiB, that leaves up to 31 elements at the end unwritten. NCCL 2.29.7 has the fix.
    reference: https://github.com/NVIDIA/nccl/issues/1950

  - id: nccl-lone-premul-sum-drops-tail
    library: NCCL
    versions: {from: 2.19.0, to: 2.29.6}
    when:
      smallest_comm: 1
      op: premul_sum
      type: [i8, u8, i32, u32, i64, u64, f16, bf16, f32, f64]
    remainder: {piece_bytes: 16K, most_pieces: 32, vector_bytes: 16}
    predicts:
      - {kind: wrong-result, cause: unwritten}
      - {kind: not-repeatable}
    reason: >-
      On one rank, a pre-multiplied sum gives each thread block count / blocks elements, rounded down. At some
      counts above 16 KiB, that leaves up to 31 elements at the end unwritten, or unscaled if the call is in
      place. NCCL 2.29.7 has the fix.
    reference: https://github.com/NVIDIA/nccl/issues/1950

  - id: nccl-lone-fp8-scaling-is-refused
    library: NCCL
    versions: {from: 2.24.3, to: 2.32.3}
    when:
      smallest_comm: 1
      op: [avg, premul_sum]
      type: [e4m3, e5m2]
      count: {from: 1}
    predicts: {kind: error, message: returned invalid argument}
    reason: >-
      On one rank, an fp8 average or pre-multiplied sum returns ncclInvalidArgument, because the host code that
      picks its kernel is compiled only for the device.

  - id: open-mpi-pending-call-uses-freed-communicator
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: freed_comm
    corrupts_memory: true
    reason: >-
      A nonblocking collective holds no reference to its communicator. If that is freed meanwhile, the call uses
      freed memory, or makes no more progress.

  - id: open-mpi-empty-items-do-not-match-no-items
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: mixed_empties
      collective: [bcast, gather, scatter, allgather, allgatherv, neighbor_allgather]
      form: blocking
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A rank with a count of 0 skips the messages that a rank with items of size 0 sends or waits for. The call
      hangs, or its messages are taken for those of a later one.

  - id: open-mpi-empty-items-do-not-match-in-ibcast
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: mixed_empties
      collective: bcast
      form: nonblocking
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A rank with a count of 0 skips the messages that a rank with items of size 0 sends or waits for. The call
      hangs, or its messages are taken for those of a later one.

  - id: open-mpi-empty-items-do-not-match-in-variable-blocks
    library: Open MPI
    versions: 4.1.4
    when:
      idiom: mixed_empties
      collective: [gatherv, scatterv]
      form: blocking
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A rank with a count of 0 skips the messages that a rank with items of size 0 sends or waits for. The call
      hangs, or its messages are taken for those of a later one.

  - id: open-mpi-empty-items-do-not-match-in-ialltoallv
    library: Open MPI
    versions: 4.1.4
    when:
      idiom: mixed_empties
      collective: alltoallv
      form: [nonblocking, persistent]
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A rank with a count of 0 skips the messages that a rank with items of size 0 waits for.

  - id: open-mpi-ireduce-scatter-block-refuses-empty-type
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: empty_types
      collective: reduce_scatter_block
      form: [nonblocking, persistent]
    predicts: {kind: error, message: MPI_ERR_SIZE}
    reason: MPI_Ireduce_scatter_block returns MPI_ERR_SIZE for a type whose extent is 0.

  - id: open-mpi-reduce-init-refuses-null-buffers
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: null_buffers
      collective: reduce
      form: persistent
      in_place: false
      count: 0
    predicts: {kind: error, message: MPI_ERR_ARG}
    reason: With a count of 0, the root of a persistent reduce takes two NULL buffers for aliases.

  - id: open-mpi-allgatherv-chooses-by-send-type
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: one_item
      collective: allgatherv
      form: blocking
      in_place: false
      np: {from: 3}
    corrupts_memory: true
    reason: >-
      MPI_Allgatherv works out its size from the receive counts and the send type. Ranks whose send types differ
      pick different algorithms, and then hang or take each other's messages for the wrong ones.

  - id: open-mpi-stride-of-minus-one-byte-is-ignored
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: backwards
      collective: [gather, scatter, allgather, alltoall, neighbor_allgather, neighbor_alltoall]
      type: [i8, u8, signed_char, unsigned_char, bool, byte, char, e4m3, e5m2, integer1, character]
      shape: plain
      count: {from: 2}
    corrupts_memory: true
    in_datatype: true
    reason: A vector with a stride of -1 byte gets a stride of +1, so its data lies beyond the buffer.

  - id: open-mpi-fragment-splits-widest-element
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      - &widest_with_holes
        idiom: one_item
        collective:
          [bcast, gather, gatherv, scatter, scatterv, allgather, allgatherv, alltoall, alltoallv, alltoallw]
        type: [complex_long_double, complex32]
        shape: strided
        np: {from: 2}
        bytes: {from: 1025}
      - <<: *widest_with_holes
        collective:
          [neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw]
        np: {from: 1} # a rank that is its own neighbour sends itself shorter fragments
        bytes: {from: 896} # an uneven block has up to two items more
    corrupts_memory: true
    reason: >-
      When a fragment of a message ends inside an element of 32 bytes, a receiver whose type has holes unpacks
      the part through a buffer of 16 bytes on its stack.

  - id: open-mpi-inter-gatherv-splits-widest-element
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      collective: [gatherv, allgatherv]
      form: blocking
      comm: *intercomms
      type: [complex_long_double, complex32]
      shape: strided
      bytes: {from: 4000} # an uneven block has up to two items more
    corrupts_memory: true
    reason: >-
      When a fragment of a message ends inside an element of 32 bytes, a receiver whose type has holes unpacks
      the part through a buffer of 16 bytes on its stack. On an intercommunicator, a gatherv meets this.

  - id: open-mpi-fragment-splits-widest-element-going-down
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      - &widest_going_down
        idiom: backwards
        collective: [gather, allgather]
        type: [complex_long_double, complex32]
        np: {from: 2}
        bytes: {from: 1025}
      - {<<: *widest_going_down, collective: neighbor_allgather, np: {from: 1}, bytes: {from: 960}}
    corrupts_memory: true
    reason: >-
      When a fragment of a message ends inside an element of 32 bytes, a receiver whose type goes downwards
      unpacks the part through a buffer of 16 bytes on its stack.

  - id: open-mpi-own-block-loses-last-pair
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      collective: [gather, gatherv, scatter, scatterv, allgather, allgatherv, alltoall, alltoallv, alltoallw]
      type: [double_int, long_int, long_double_int]
      shape: plain_to_vector
      in_place: false
    last_item_split_at: 64K
    predicts: [{kind: wrong-result, cause: unwritten}, {kind: wrong-result, cause: unwritten-at-source}]
    reason: >-
      Between two different types, a rank's own block is copied in pieces of 64 KiB. If the sent items have gaps
      between them, as padded pairs do, a last piece with only the rest of an item is dropped.

  - id: open-mpi-own-block-loses-last-retyped-pair
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: [bottom, one_item, nested_types, backwards, freed_types]
      collective: [gather, gatherv, scatter, scatterv, allgather, allgatherv, alltoall, alltoallv, alltoallw]
      type: [double_int, long_int, long_double_int]
      shape: [plain, strided]
      in_place: false
    last_item_split_at: 64K
    predicts: [{kind: wrong-result, cause: unwritten}, {kind: wrong-result, cause: unwritten-at-source}]
    reason: >-
      These idioms give the two sides different types, so a rank's own block is copied in pieces of 64 KiB. A last
      piece with only the rest of a padded pair is dropped.

  - id: open-mpi-own-block-loses-last-item-going-down
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: backwards
      collective: [gather, gatherv, scatterv, allgather, allgatherv, alltoallv, alltoallw]
      shape: contiguous
      in_place: false
    last_item_split_at: 64K
    predicts: [{kind: wrong-result, cause: unwritten}, {kind: wrong-result, cause: unwritten-at-source}]
    reason: >-
      With a send type of negative extent, a rank's own block is copied in pieces of 64 KiB. A last piece with
      only the rest of an item is dropped.

  - id: open-mpi-gather-mismeasures-negative-extent
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: backwards
      collective: gather
      form: blocking
      np: {from: 3}
    corrupts_memory: true
    reason: >-
      With a send type of negative extent, a rank that forwards blocks in MPI_Gather asks for scratch memory of
      a negative size, or of too small a one.

  - id: open-mpi-in-place-ialltoallv-mismeasures-negative-extent
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: backwards
      collective: alltoallv
      form: [nonblocking, persistent]
      in_place: true
    corrupts_memory: true
    reason: >-
      With a type of negative extent, an in-place MPI_Ialltoallv asks for scratch memory of a negative size, or
      takes its blocks for empty.

  - id: open-mpi-ialltoallw-skips-negative-extent
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      idiom: backwards
      collective: alltoallw
      form: [nonblocking, persistent]
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      MPI_Ialltoallw takes a block of negative extent for empty, and does not move it. In place, it can also
      overrun its scratch memory.

  - id: open-mpi-ialltoallw-counts-neighbours
    library: Open MPI
    versions: 4.1.4
    when:
      idiom: new_comms
      collective: alltoallw
      form: [nonblocking, persistent]
      smallest_comm: {to: 3}
    corrupts_memory: true
    reason: >-
      On a communicator with a topology, MPI_Ialltoallw reads a type for each neighbour, and not for each rank. On
      a grid of under four ranks it takes what lies beyond the array for types, and writes to them.

  - id: open-mpi-lone-alltoallw-scales-negative-displacement
    library: Open MPI
    versions: {from: 4.1.2, to: 5.0.11}
    when:
      idiom: backwards
      collective: alltoallw
      form: blocking
      smallest_comm: 1
      in_place: false
    corrupts_memory: true
    reason: >-
      On one rank, MPI_Alltoallw multiplies its byte displacements by the type's extent. A block that goes
      backwards has a displacement.

  - id: open-mpi-inter-scatterv-mixes-types
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      collective: scatterv
      form: blocking
      comm: [inter, inter_split]
      shape: [vector_to_plain, plain_to_vector]
    corrupts_memory: true
    reason: >-
      On an intercommunicator, MPI_Scatterv takes the root's counts for items of the receive type, and sizes
      its scratch memory by them.

  - id: open-mpi-dist-graph-keeps-cartesian-flag
    library: Open MPI
    versions: 5.0.11
    when:
      idiom: new_comms
      topology: [one_way, directed_multigraph]
    corrupts_memory: true
    reason: >-
      A distributed graph that is made from a Cartesian communicator is still taken for a grid, so its
      neighbourhood collectives read beyond their arrays.

  - id: open-mpi-ucc-ranks-choose-by-own-type
    library: Open MPI
    versions: 5.0.11
    environment: {OMPI_MCA_coll_ucc_enable: 1}
    when:
      collective: bcast
      form: [blocking, nonblocking]
      shape: [vector_to_plain, plain_to_vector]
      count: {from: 1}
      np: {from: 2}
      comm: [world, reversed, rotated, split, session]
    predicts: {kind: hang}
    reason: >-
      Each rank uses UCC only if its own type is predefined, so a broadcast between a derived type and plain
      elements hangs.

  - id: open-mpi-ucc-ranks-choose-by-own-type-in-other-calls
    library: Open MPI
    versions: 5.0.11
    environment: {OMPI_MCA_coll_ucc_enable: 1}
    when:
      - &over_ucc
        collective: [bcast, gather, gatherv, scatter, scatterv]
        form: [blocking, nonblocking]
        np: {from: 2}
        comm: [world, reversed, rotated, split, session]
        shape: [vector_to_plain, plain_to_vector]
        count: 0
      - {<<: *over_ucc, collective: [gather, gatherv, scatter, scatterv, allgatherv], count: {from: 0}}
      - collective: [bcast, gather, gatherv, scatter, scatterv, allgather, allgatherv, alltoall, alltoallv]
        idiom: [one_item, packed_data, mixed_empties]
        np: {from: 2}
      - collective: [gatherv, scatterv, allgatherv, alltoallv]
        idiom: backwards
        shape: plain
        layout: [empty, single]
        np: {from: 2}
    corrupts_memory: true
    reason: >-
      Each rank uses UCC only if its own types are predefined. Where the ranks' types differ, some hang, and
      the messages of the others are taken for those of a later call.

  - id: open-mpi-ucc-empty-call-never-completes
    library: Open MPI
    versions: 5.0.11
    environment: {OMPI_MCA_coll_ucc_enable: 1}
    when:
      - &empty_over_ucc
        collective: [gather, scatter, allgather, alltoall]
        form: nonblocking
        count: 0
        np: {from: 2}
        comm: [world, reversed, rotated, split, session]
      - {<<: *empty_over_ucc, idiom: changing_counts, count: {from: 1}}
    predicts: {kind: hang}
    reason: Over UCC, a nonblocking gather, scatter, allgather or alltoall of no elements never completes.

  - id: open-mpi-ucc-cannot-reduce-f16
    library: Open MPI
    versions: 5.0.11
    environment: {OMPI_MCA_coll_ucc_enable: 1}
    when:
      - collective: [reduce, allreduce, reduce_scatter, reduce_scatter_block]
        form: [blocking, nonblocking]
        type: f16
        op: [sum, prod, min, max]
        np: {from: 2}
        count: {from: 1}
        comm: [world, reversed, rotated, split, session]
      # On an intercommunicator, these start with an MPI_Reduce within a group.
      - &reduced_within_group
        collective: [reduce, allreduce]
        form: blocking
        type: f16
        op: [sum, prod, min, max]
        np: {from: 3}
        count: {from: 1}
        comm: *intercomms
    corrupts_memory: true
    reason: >-
      UCC takes a reduction of MPIX_C_FLOAT16 and then cannot compute it. The output stays unwritten with no
      error, or ranks hang, and its messages are left for a later call.

  - id: open-mpi-ucc-takes-real16-for-long-double
    library: Open MPI
    versions: 5.0.11
    environment: {OMPI_MCA_coll_ucc_enable: 1}
    when:
      - collective: [reduce, allreduce, reduce_scatter, reduce_scatter_block]
        type: real16
        op: [sum, prod, min, max]
        np: {from: 2}
        comm: [world, reversed, rotated, split, session]
      - {<<: *reduced_within_group, type: real16}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      UCC takes MPI_REAL16 for x87's long double, so it computes with ten of the sixteen bytes, and may leave
      the others unwritten.

  - id: open-mpi-inter-ibarrier-ends-early
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      collective: barrier
      form: [nonblocking, persistent]
      comm: [inter, inter_split]
      np: {from: 4}
    predicts: {kind: left-early}
    reason: >-
      On an intercommunicator, a rank leaves MPI_Ibarrier once rank 0 of the other group has entered it,
      whatever the rest of that group does.

  - id: open-mpi-ineighbor-alltoall-swaps-directions
    library: Open MPI
    versions: {from: 4.1.4, to: 5.0.11}
    when:
      - collective: &neighbor_alltoalls [neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw]
        form: [nonblocking, persistent]
        topology: [ring, torus]
        repeated_neighbour: true
      - {collective: *neighbor_alltoalls, idiom: mixed_forms, topology: [ring, torus], repeated_neighbour: true}
    predicts: {kind: wrong-result, cause: any}
    reference: https://github.com/open-mpi/ompi/issues/14430
    reason: >-
      In a periodic dimension of one or two ranks, a nonblocking or persistent neighbour alltoall swaps the
      blocks of the two directions.

  - id: mpich-testall-fails-on-persistent-collective
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      idiom: other_completion
      form: persistent
    predicts: {kind: error, message: MPI_Testall returned}
    reason: MPI_Testall returns MPI_ERR_IN_STATUS for a persistent collective that has completed without error.

  - id: mpich-empty-items-do-not-match-no-items
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      idiom: mixed_empties
      collective: [gather, gatherv, scatter, scatterv, allgather, allgatherv, alltoall]
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A rank with a count of 0 skips the messages that a rank with items of size 0 sends or waits for. The call
      hangs, or its messages are taken for those of a later one.

  - id: mpich-5-empty-items-do-not-match-in-bcast
    libraries: {MPICH: 5.0.2, MVAPICH: 4.1}
    when:
      idiom: mixed_empties
      collective: bcast
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A rank with a count of 0 skips the messages that a rank with items of size 0 sends or waits for. The call
      hangs, or its messages are taken for those of a later one.

  - id: mpich-long-iallgatherv-mismeasures-negative-extent
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1}
    when:
      idiom: backwards
      collective: allgatherv
      form: [nonblocking, persistent]
      np: {from: 2}
      bytes: {from: 8K}
    corrupts_memory: true
    reason: With a type of negative extent, the ring of a long MPI_Iallgatherv cuts its blocks into negative counts.

  - id: mpich-exscan-refuses-null-on-rank-0
    libraries: {MPICH: {from: 4.0.2, to: 5.0.2}, MVAPICH: 4.1, Intel MPI: 2021.18.1}
    when:
      idiom: null_buffers
      collective: exscan
      in_place: false
      count: {from: 1}
    predicts: {kind: error, message: Null buffer pointer}
    reason: MPI_Exscan refuses a NULL receive buffer on rank 0, where MPI says that it is not significant.

  - id: mpich-allgatherv-splits-large-items
    library: MPICH
    versions: 4.0.2
    when:
      idiom: one_item
      collective: allgatherv
      np: {from: 2}
      bytes: {from: 16K}
    corrupts_memory: true
    reason: >-
      Each rank cuts a large MPI_Allgatherv into pieces by its own receive type, so ranks with different types
      disagree on the pieces. The call hangs, or leaves messages for a later one.

  - id: mvapich-empty-noncommutative-reduce-aborts
    library: MVAPICH
    versions: 4.1
    when:
      - {collective: [reduce, allreduce], form: blocking, op: user_compose, np: {from: 2}, count: 0}
      - {collective: [reduce, allreduce], idiom: mixed_forms, op: user_compose, np: {from: 2}, count: 0}
      - {collective: [reduce, allreduce], form: blocking, op: user_compose, np: {from: 2}, idiom: changing_counts}
      # On an intercommunicator, these start with an MPI_Reduce within a group.
      - collective: &reduce_scatters [reduce_scatter, reduce_scatter_block]
        comm: *intercomms
        form: blocking
        op: user_compose
        count: 0
      - {collective: *reduce_scatters, comm: *intercomms, idiom: mixed_forms, op: user_compose, count: 0}
      - {collective: *reduce_scatters, comm: *intercomms, form: blocking, op: user_compose, idiom: changing_counts}
    predicts: {kind: crash}
    reason: >-
      A blocking reduce or allreduce of no data picks an algorithm for commutative ops, which aborts on any other.

  - id: mvapich-neighbor-alltoall-reverses-edges
    library: MVAPICH
    versions: 4.1
    when:
      - {collective: *neighbor_alltoalls, topology: [multigraph, directed_multigraph], repeated_neighbour: true}
      - {collective: *neighbor_alltoalls, topology: torus, smallest_comm: 1}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      All three neighbour alltoalls swap the blocks of duplicate edges in a graph, and those of two periodic
      dimensions that have one rank each.

  - id: mvapich-threads-swap-own-blocks
    library: MVAPICH
    versions: 4.1
    when:
      - {idiom: threads, collective: [alltoall, alltoallv, alltoallw], comm: *intracomms, in_place: false}
      - {idiom: threads, topology: [torus, multigraph, directed_multigraph]}
      - {idiom: threads, topology: ring, smallest_comm: 1}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      Where two threads make a call at once, a block that a rank sends to itself now and then arrives on the other
      thread's communicator.

  - id: mvapich-gather-splits-elements
    library: MVAPICH
    versions: 4.1
    when:
      - {collective: gather, comm: *intracomms, type: *splittable, np: {from: 4}, bytes: {from: 1024}}
      - {collective: allgather, comm: *intercomms, type: *splittable, bytes: {from: 1024}}
      - {collective: gather, comm: *intercomms, type: *splittable, bytes: {from: 1024}, count: {to: 2047}}
      - collective: gather
        comm: *intercomms
        idiom: changing_counts
        type: *splittable
        bytes: {from: 1024}
        count: {to: 32767}
    predicts:
      - {kind: error}
      - {kind: crash}
      - {kind: wrong-result, cause: unwritten}
    reason: >-
      A long message is cut short, or fails an assertion, where a fragment ends inside an element. A gather meets
      this when it forwards blocks as bytes, and so does an allgather on an intercommunicator.

  - id: mvapich-fragment-splits-complex32
    library: MVAPICH
    versions: 4.1
    when:
      type: complex32
      shape: vector_to_plain
      np: {from: 2}
      bytes: {from: 32K}
    predicts: {kind: crash}
    reason: >-
      A long message from memory with holes into contiguous memory aborts where a fragment ends inside an
      MPI_COMPLEX32.

  - id: mvapich-float16-cannot-be-packed
    library: MVAPICH
    versions: 4.1
    when:
      - type: f16
        shape: &derived_shapes
          [contiguous, strided, vector, shifted, negative, swapped, vector_to_plain, plain_to_vector]
      - {type: f16, idiom: &deriving_idioms [bottom, one_item, nested_types, backwards, packed_data, freed_types]}
      # In these, MVAPICH derives such a type itself.
      - {type: f16, collective: allgatherv, comm: *intercomms}
      - {type: f16, collective: gather, np: {from: 4}, bytes: {from: 1024}}
    predicts:
      - {kind: wrong-result, cause: any}
      - {kind: error}
      - {kind: hang}
    reason: >-
      A type that is derived from MPIX_C_FLOAT16 has a size of 0. Its data does not arrive, and a peer that has
      another type gets an error or hangs.

  - id: mvapich-derived-float16-gets-no-scratch
    library: MVAPICH
    versions: 4.1
    when:
      - {type: f16, op: user_sum, shape: *derived_shapes, count: {from: 1}}
      - {type: f16, op: user_sum, idiom: *deriving_idioms, count: {from: 1}}
    corrupts_memory: true
    reason: >-
      A type that is derived from MPIX_C_FLOAT16 has an extent of 0, so a user op overruns the scratch memory that
      a reduction gives it.

  - id: mvapich-long-float16-message-is-lost
    library: MVAPICH
    versions: 4.1
    when:
      - {type: f16, np: {from: 2}, bytes: {from: 2K}}
    predicts:
      - {kind: wrong-result, cause: any}
      - {kind: error}
      - {kind: ranks-differ}
    reason: >-
      A message of 16 KiB or more of MPIX_C_FLOAT16 delivers nothing. A blocking call returns an error, and the
      others go on with whatever their buffers held.

  - id: mvapich-forced-bcast-ignores-root
    library: MVAPICH
    versions: 4.1
    when:
      collective: bcast
      algorithm: osu_pipelined
      root: {from: 1}
      count: {from: 1}
    predicts:
      - {kind: input-changed}
      - {kind: wrong-result, cause: any}
    reason: A forced osu_pipelined MPI_Bcast sends whatever rank 0 holds, and overwrites the root's data with it.

  - id: mvapich-forced-in-place-allgather-loses-blocks
    library: MVAPICH
    versions: 4.1
    when:
      collective: allgather
      algorithm: osu_gather_bcast
      in_place: true
      np: {from: 2}
      count: {from: 1}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      In place, a forced osu_gather_bcast MPI_Allgather gathers nothing. Every rank gets whatever rank 0's buffer
      held, also over its own block.

  # These are the calls that each algorithm declines.
  - id: mvapich-declined-init-breaks-finalize
    library: MVAPICH
    versions: 4.1
    when:
      - {form: persistent, algorithm: [sched_inplace, tsp_inplace], in_place: false}
      - form: persistent
        collective: alltoall
        algorithm: [sched_brucks, sched_pairwise, sched_permuted_sendrecv]
        in_place: true
      - form: persistent
        collective: [alltoallv, alltoallw]
        algorithm: [sched_blocked, tsp_blocked, tsp_scattered]
        in_place: true
      - form: persistent
        algorithm: [sched_scatter_recursive_doubling_allgather, sched_noncommutative]
        np: &no_power_of_two [3, {from: 5, to: 7}, {from: 9, to: 15}, {from: 17, to: 31}, {from: 33, to: 63}]
      - form: persistent
        collective: [allgather, allgatherv]
        algorithm: sched_recursive_doubling
        np: *no_power_of_two
      - form: persistent
        collective: allgatherv
        algorithm: [tsp_recexch_doubling, tsp_recexch_halving]
        layout: [gapped, descending]
      - form: persistent
        algorithm: &halving_reductions [sched_reduce_scatter_gather, sched_reduce_scatter_allgather]
        count: {to: 15}
      - {form: persistent, algorithm: *halving_reductions, op: [user_sum, user_compose]}
      - {form: persistent, collective: reduce, algorithm: tsp_tree, op: user_compose}
      - form: persistent
        collective: allreduce
        algorithm: [tsp_ring, tsp_recexch_reduce_scatter_recexch_allgatherv]
        op: user_compose
      - form: persistent
        collective: *reduce_scatters
        algorithm: [sched_pairwise, sched_recursive_halving, tsp_recexch]
        op: user_compose
    corrupts_memory: true
    reason: >-
      When a forced algorithm declines a persistent call, the library keeps a half-made request. MPI_Finalize
      aborts as it frees that.

  - id: intel-mpi-neighbor-alltoall-swaps-directions
    library: Intel MPI
    versions: 2021.18.1
    when:
      collective: *neighbor_alltoalls
      topology: [ring, torus]
      repeated_neighbour: true
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      In a periodic dimension of one or two ranks, a neighbour alltoall of any form swaps the blocks of the two
      directions.

  - id: intel-mpi-allgather-places-by-send-count
    library: Intel MPI
    versions: 2021.18.1
    when:
      - collective: allgather
        form: blocking
        comm: *intracomms
        shape: vector_to_plain
        in_place: false
        np: {from: 2}
        bytes: {from: 1, to: 131071}
      - collective: allgather
        idiom: mixed_forms
        comm: *intracomms
        shape: vector_to_plain
        in_place: false
        np: {from: 2}
        bytes: {from: 1, to: 131071}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      At some sizes, MPI_Allgather measures a block by the send count and the receive type. If the items that are
      sent are the larger ones, the blocks land on each other.

  - id: intel-mpi-allgather-overruns-by-send-count
    library: Intel MPI
    versions: 2021.18.1
    when:
      collective: allgather
      form: blocking
      comm: *intracomms
      idiom: [one_item, packed_data]
      in_place: false
      np: {from: 2}
      bytes: {from: 1, to: 131071}
    corrupts_memory: true
    reason: >-
      At some sizes, MPI_Allgather measures a block by the send count and the receive type. If the items that are
      received are the larger ones, the blocks land far beyond the buffer.

  - id: intel-mpi-reduce-adds-lower-bound-twice
    library: Intel MPI
    versions: 2021.18.1
    when:
      - collective: reduce
        root: 0
        bytes: {from: 1, to: 32767}
        form: blocking
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: reduce
        root: 0
        bytes: {from: 1, to: 32767}
        idiom: mixed_forms
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: allreduce
        bytes: {from: 1, to: 1024}
        form: blocking
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: allreduce
        bytes: {from: 1, to: 1024}
        idiom: mixed_forms
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
    predicts:
      - {kind: overrun}
      - {kind: gap-written}
      - {kind: wrong-result, cause: any}
      - {kind: ranks-differ} # in place, a rank can keep its own input
    reason: >-
      A short MPI_Reduce or MPI_Allreduce adds the type's lower bound to both buffers twice. It reduces the
      memory beside the input, and writes the result beside its place.

  - id: intel-mpi-reduce-ignores-lower-bound
    library: Intel MPI
    versions: 2021.18.1
    when:
      - collective: reduce
        root: {from: 1}
        count: {from: 1}
        form: blocking
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: reduce
        root: {from: 1}
        count: {from: 1}
        idiom: mixed_forms
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: reduce
        bytes: {from: 32K}
        form: blocking
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: reduce
        bytes: {from: 32K}
        idiom: mixed_forms
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: allreduce
        bytes: {from: 1025}
        form: blocking
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      - collective: allreduce
        bytes: {from: 1025}
        idiom: mixed_forms
        comm: *intracomms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 2}
      # On an intercommunicator, each of these starts with an MPI_Reduce within a group.
      - collective: &combined_by_reduce [reduce, allreduce, reduce_scatter, reduce_scatter_block]
        comm: *intercomms
        form: blocking
        op: user_sum
        shape: [shifted, negative]
        np: {from: 3}
        count: {from: 1}
      - collective: *combined_by_reduce
        comm: *intercomms
        idiom: mixed_forms
        op: user_sum
        shape: [shifted, negative]
        np: {from: 3}
        count: {from: 1}
    corrupts_memory: true
    reason: >-
      A blocking reduction misses its scratch memory by the type's lower bound if it is long, has a root other
      than 0, or is on an intercommunicator.

  # Padding counts in "bytes", but not towards the sizes between which the library picks this algorithm.
  - id: intel-mpi-reduce-ignores-holes
    library: Intel MPI
    versions: 2021.18.1
    when:
      - collective: reduce
        form: blocking
        op: user_sum
        shape: [strided, vector]
        np: {from: 3}
        bytes: {from: 8193, to: 32767}
      - collective: reduce
        idiom: mixed_forms
        op: user_sum
        shape: [strided, vector]
        np: {from: 3}
        bytes: {from: 8193, to: 32767}
      - {collective: reduce, form: blocking, type: *padded_pairs, np: {from: 3}, bytes: {from: 8193, to: 52427}}
      - {collective: reduce, idiom: mixed_forms, type: *padded_pairs, np: {from: 3}, bytes: {from: 8193, to: 52427}}
      # On an intercommunicator, these start with an MPI_Reduce of all the blocks within a group.
      - collective: allreduce
        comm: *intercomms
        form: blocking
        op: user_sum
        shape: [strided, vector]
        np: {from: 4}
        bytes: {from: 8193, to: 32767}
      - collective: allreduce
        comm: *intercomms
        idiom: mixed_forms
        op: user_sum
        shape: [strided, vector]
        np: {from: 4}
        bytes: {from: 8193, to: 32767}
      - collective: allreduce
        comm: *intercomms
        form: blocking
        type: *padded_pairs
        np: {from: 4}
        bytes: {from: 8193, to: 52427}
      - collective: allreduce
        comm: *intercomms
        idiom: mixed_forms
        type: *padded_pairs
        np: {from: 4}
        bytes: {from: 8193, to: 52427}
      - collective: *reduce_scatters
        comm: *intercomms
        form: blocking
        op: user_sum
        shape: [strided, vector]
        np: {from: 4}
        bytes: {from: 1, to: 32767}
      - collective: *reduce_scatters
        comm: *intercomms
        idiom: mixed_forms
        op: user_sum
        shape: [strided, vector]
        np: {from: 4}
        bytes: {from: 1, to: 32767}
      - collective: *reduce_scatters
        comm: *intercomms
        form: blocking
        type: *padded_pairs
        np: {from: 4}
        bytes: {from: 1, to: 52427}
      - collective: *reduce_scatters
        comm: *intercomms
        idiom: mixed_forms
        type: *padded_pairs
        np: {from: 4}
        bytes: {from: 1, to: 52427}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      Between 8 and 32 KiB, MPI_Reduce returns garbage for a type with holes, and for MPI_MINLOC or MPI_MAXLOC on
      a pair with padding.

  - id: intel-mpi-reduce-divides-by-empty-type
    library: Intel MPI
    versions: 2021.18.1
    when:
      collective: [reduce, allreduce]
      form: blocking
      idiom: empty_types
      op: user_sum
      np: {from: 3}
    predicts: {kind: crash}
    reason: On some numbers of ranks, MPI_Reduce and MPI_Allreduce divide by the size of a type of size 0.

  - id: intel-mpi-gather-ignores-lower-bound
    library: Intel MPI
    versions: 2021.18.1
    when:
      - {collective: gather, form: blocking, shape: [shifted, negative], np: {from: 2}, bytes: {from: 1, to: 32K}}
      - {collective: gather, idiom: mixed_forms, shape: [shifted, negative], np: {from: 2}, bytes: {from: 1, to: 32K}}
      - {collective: gather, form: blocking, idiom: bottom, np: {from: 2}, bytes: {from: 1, to: 32K}}
    corrupts_memory: true
    reason: A short MPI_Gather misses its scratch memory by the lower bound of the type.

  - id: intel-mpi-max-differs-between-ranks
    library: Intel MPI
    versions: 2021.18.1
    when:
      collective: allreduce
      op: [min, max]
      inputs: special
      np: {from: 2}
    predicts: {kind: ranks-differ, cause: nan-or-zero}
    reason: With a NaN, or zeros of both signs, an MPI_MIN or MPI_MAX allreduce gives the ranks different bits.

  - id: intel-mpi-bfloat16-ops-flush-subnormals
    library: Intel MPI
    versions: 2021.18.1
    when:
      type: bf16
      op: [sum, prod, min, max]
      inputs: [wide, special]
      np: {from: 2}
    predicts: {kind: wrong-result, cause: flushed-subnormals}
    reason: >-
      The predefined ops turn a subnormal MPIX_C_BF16 into zero, so even MPI_MIN and MPI_MAX return a value that no
      rank gave.

  - id: intel-mpi-inter-ibcast-uses-wrong-root
    library: Intel MPI
    versions: 2021.18.1
    when:
      - collective: bcast
        comm: *intercomms
        form: [nonblocking, persistent]
        root_in_group: {from: 1}
        np: {from: 4}
        count: {from: 1}
      - {collective: bcast, comm: *intercomms, idiom: mixed_forms, root_in_group: {from: 1}, np: {from: 4}}
    predicts: {kind: wrong-result, cause: any}
    reason: >-
      On an intercommunicator, MPI_Ibcast sends to rank 0 of the other group, which then broadcasts from the rank
      that has the root's number. The group gets that rank's old data.

  - id: intel-mpi-inter-ibcast-hangs-on-missing-root
    library: Intel MPI
    versions: 2021.18.1
    when:
      - {collective: bcast, comm: inter, form: [nonblocking, persistent], np: 8, root_in_group: 4}
      - {collective: bcast, comm: inter, idiom: mixed_forms, np: 8, root_in_group: 4}
    predicts:
      - {kind: hang}
      - {kind: wrong-result, cause: any}
    reason: >-
      On an intercommunicator, the receiving group of an MPI_Ibcast broadcasts from the rank that has the root's
      number. In a group of three, if that number is 4, one rank hangs and the others keep their old data.

  - id: intel-mpi-restarted-bcast-fails
    library: Intel MPI
    versions: 2021.18.1
    when:
      collective: bcast
      form: persistent
      comm: *intracomms
      smallest_comm: {from: 8}
      bytes: {from: 12K}
    predicts: {kind: error}
    reason: On eight ranks or more, a persistent broadcast of 12 KiB or more fails when it is started again.

  - id: intel-mpi-empty-items-do-not-match-in-ibcast
    library: Intel MPI
    versions: 2021.18.1
    when:
      idiom: mixed_empties
      collective: bcast
      form: [nonblocking, persistent]
      np: {from: 2}
    corrupts_memory: true
    reason: >-
      A rank with a count of 0 skips the messages that a rank with items of size 0 sends or waits for. The call
      hangs, or its messages are taken for those of a later one.

  - id: intel-mpi-in-place-ialltoallw-truncates
    library: Intel MPI
    versions: 2021.18.1
    when:
      - collective: alltoallw
        form: [nonblocking, persistent]
        in_place: true
        shape: [contiguous, vector, shifted, negative, swapped, plain_to_vector]
        np: {from: 3}
      - collective: alltoallw
        idiom: mixed_forms
        in_place: true
        shape: [contiguous, vector, shifted, negative, swapped, plain_to_vector]
        np: {from: 3}
      - {collective: alltoallw, form: [nonblocking, persistent], in_place: true, idiom: one_item, np: {from: 2}}
    predicts:
      - {kind: error}
      - {kind: wrong-result, cause: any}
    reason: >-
      An in-place MPI_Ialltoallw measures a peer's block with the type of the rank's own block. If the two
      differ in size, the receive fails or only a part of the block arrives.

  - id: intel-mpi-iallgatherv-sends-items-singly
    library: Intel MPI
    versions: 2021.18.1
    when:
      - {collective: allgatherv, idiom: backwards, comm: *intracomms, np: {from: 2}, bytes: {from: 32K}}
      - collective: allgatherv
        form: [nonblocking, persistent]
        comm: *intracomms
        layout: [empty, single]
        np: {from: 2, to: 4}
        bytes: {from: 32K}
      - collective: allgatherv
        idiom: mixed_forms
        comm: *intracomms
        layout: [empty, single]
        np: {from: 2, to: 4}
        bytes: {from: 32K}
      - collective: allgatherv
        form: [nonblocking, persistent]
        comm: *intracomms
        layout: [empty, single]
        np: {from: 5}
        bytes: {from: 4K}
      - collective: allgatherv
        idiom: mixed_forms
        comm: *intracomms
        layout: [empty, single]
        np: {from: 5}
        bytes: {from: 4K}
    predicts: {kind: hang}
    reason: >-
      If one block is empty, a long MPI_Iallgatherv sends the others one item at a time, as any allgatherv does with
      a negative extent. That takes thousands of times as long, so the call misses its deadline where the ranks share cores.

  - id: intel-mpi-iallgatherv-splits-by-own-type
    library: Intel MPI
    versions: 2021.18.1
    when:
      - collective: allgatherv
        form: [nonblocking, persistent]
        idiom: one_item
        layout: [empty, single]
        np: {from: 2}
        bytes: {from: 32K}
    predicts: [{kind: wrong-result, cause: unwritten}, {kind: hang}]
    reason: >-
      Where a long MPI_Iallgatherv sends one item at a time, each rank counts the items by its own receive type. A rank
      that takes a block as one large item gets only its first element.

  - id: gloo-reduce-overwrites-other-ranks
    library: PyTorch gloo
    versions: {from: 2.5.0, to: 2.14.1}
    when: {collective: reduce, np: {from: 2}}
    predicts: {kind: input-changed}
    reason: reduce leaves partial results in the tensors of other ranks than the root.
    reference: https://github.com/pytorch/pytorch/issues/76527

  - id: gloo-ignores-strides
    library: PyTorch gloo
    versions: {from: 2.5.0, to: 2.14.1}
    when:
      - {collective: [allreduce, reduce, bcast, scatter], idiom: strided_view}
      - {collective: scatter, idiom: expanded_view}
    predicts: [{kind: gap-written}, {kind: input-changed}, {kind: wrong-result, cause: any}, {kind: ranks-differ}]
    reason: >-
      A view whose elements are not adjacent is taken for the memory that starts at its first element. So the call
      misses elements, and overwrites others of the underlying tensor. Pass a contiguous tensor.
    reference: https://github.com/pytorch/pytorch/issues/192920

  - id: gloo-ignores-memory-order
    library: PyTorch gloo
    versions: {from: 2.5.0, to: 2.14.1}
    when: {collective: [allreduce, reduce, bcast, scatter, reduce_scatter_block], idiom: transposed_view, np: {from: 2}}
    predicts: [{kind: wrong-result, cause: any}, {kind: ranks-differ}]
    reason: >-
      Elements are paired by their places in memory. So a matrix that is transposed on one rank and not on
      another gets wrong values, although the shapes are equal.

  - id: gloo-reduce-scatter-is-never-completed
    library: PyTorch gloo
    versions: {from: 2.5.0, to: 2.14.1}
    when: {collective: [reduce_scatter, reduce_scatter_block], form: nonblocking}
    predicts: {kind: hang}
    reason: is_completed() of an asynchronous reduce-scatter stays false, so a loop that polls it never ends. wait() works.

  - id: old-gloo-reduce-scatter-ignores-op
    library: PyTorch gloo
    versions: {from: 2.5.0, to: 2.5.1}
    when: {collective: reduce_scatter_block, op: [prod, min, max, band, bor, bxor], np: {from: 2}}
    predicts: {kind: wrong-result, cause: any}
    reason: reduce_scatter_tensor gives the sum, whatever the op. PyTorch 2.10 does not.

  - id: old-gloo-gather-ignores-strides
    library: PyTorch gloo
    versions: {from: 2.5.0, to: 2.5.1}
    when: {collective: [gather, alltoall], idiom: [strided_view, transposed_view, expanded_view]}
    predicts: [{kind: gap-written}, {kind: input-changed}, {kind: wrong-result, cause: any}]
    reason: gather and all_to_all_single take a view for contiguous memory. PyTorch 2.10 copies or refuses it.
