# Defects of libraries that collcheck reports as "known". docs/known-defects.md explains the fields.
# Each entry has a plain MPI program in tests/defects that shows it without collcheck.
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
    versions: {from: 4.1.0, to: 5.0.11}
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
      An overflowing 8- or 16-bit MPI_SUM saturates in the vector loop and wraps around in the remainder,
      so the answer depends on the index. OMPI_MCA_op=^avx avoids it.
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

  - id: open-mpi-lone-alltoallw-scales-displacements
    library: Open MPI
    versions: {from: 4.1.0, to: 5.0.11}
    when:
      collective: alltoallw
      form: blocking
      smallest_comm: 1
      in_place: false
      layout: [gapped, descending]
    corrupts_memory: true
    reason: On one rank, MPI_Alltoallw multiplies its byte displacements by the type's extent.

  - id: open-mpi-empty-ialltoallv-breaks-next-call
    library: Open MPI
    versions: {from: 4.1.0, to: 5.0.11}
    when:
      collective: [alltoallv, alltoallw]
      form: [nonblocking, persistent]
      in_place: true
      layout: single
      np: {from: 3}
    predicts: {kind: hang}
    reason: >-
      A rank with only empty blocks in an in-place MPI_Ialltoallv or MPI_Ialltoallw falls out of step, and
      the next nonblocking collective on the communicator hangs.

  - id: open-mpi-ireduce-ignores-lower-bound
    library: Open MPI
    versions: {from: 4.1.0, to: 5.0.11}
    when:
      collective: reduce
      form: [nonblocking, persistent]
      shape: [shifted, negative]
      op: user_sum
      np: {from: 3}
      count: {from: 2}
    corrupts_memory: true
    reason: MPI_Ireduce writes outside its own scratch memory when the type's lower bound is not 0.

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
