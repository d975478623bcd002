! With any argument, rank 2 names another root.
program roots
  use mpi
  implicit none
  integer :: rank, root, error
  double precision :: values(4) = 1

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  root = merge(1, 0, rank == 2 .and. command_argument_count() > 0)
  call MPI_Bcast(values, 4, MPI_DOUBLE_PRECISION, root, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
