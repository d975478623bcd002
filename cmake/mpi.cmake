# Finds MPI, its own launcher (COLLCHECK_MPI_LAUNCHER) and what it offers (COLLCHECK_MPI_FEATURES).
include(CheckSymbolExists)

find_package(MPI 3.1 COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(WARNING "No MPI 3.1 library found: this collcheck will not have the mpi backend")
  return()
endif()

# With several MPIs installed, the mpiexec on PATH may be another one's. Debian tells them apart by a suffix
# and switches the plain names by links; elsewhere each MPI has a folder of its own.
set(compiler ${MPI_C_COMPILER})
if(compiler AND NOT IS_ABSOLUTE ${compiler})
  find_program(COLLCHECK_MPI_COMPILER ${compiler})
  set(compiler ${COLLCHECK_MPI_COMPILER})
endif()
while(IS_SYMLINK "${compiler}" AND NOT compiler MATCHES "mpicc\\.[a-z]+$")
  get_filename_component(folder ${compiler} DIRECTORY)
  file(READ_SYMLINK ${compiler} target)
  get_filename_component(compiler ${target} ABSOLUTE BASE_DIR ${folder})
endwhile()
get_filename_component(folder "${compiler}" DIRECTORY)
string(REGEX MATCH "\\.[a-z]+$" suffix "${compiler}")
find_program(COLLCHECK_MPI_LAUNCHER NAMES mpiexec${suffix} mpirun${suffix} mpiexec mpirun HINTS ${folder}
  DOC "The launcher of the MPI library")
if(NOT COLLCHECK_MPI_LAUNCHER)
  set(COLLCHECK_MPI_LAUNCHER mpiexec)
endif()
message(STATUS "MPI launcher: ${COLLCHECK_MPI_LAUNCHER}")

set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_symbol_exists(MPI_Allreduce_init mpi.h CC_HAVE_MPI_INIT_CALLS)
check_symbol_exists(MPIX_Allreduce_init "mpi.h;mpi-ext.h" CC_HAVE_MPIX_INIT_CALLS)
unset(CMAKE_REQUIRED_LIBRARIES)
foreach(feature CC_HAVE_MPI_INIT_CALLS CC_HAVE_MPIX_INIT_CALLS)
  if(${feature})
    list(APPEND COLLCHECK_MPI_FEATURES ${feature})
  endif()
endforeach()
