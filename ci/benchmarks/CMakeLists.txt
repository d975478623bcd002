add_executable(bench_oracle oracle.c)
target_link_libraries(bench_oracle PRIVATE cc_oracles)

if(MPI_C_FOUND)
  add_executable(bench_plain_allreduce plain_allreduce.c)
  target_link_libraries(bench_plain_allreduce PRIVATE MPI::MPI_C)
  add_executable(bench_reproducible reproducible.c)
  target_link_libraries(bench_reproducible PRIVATE collcheck_reproducible)
endif()
