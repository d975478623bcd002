# A worker for each family of MPIs.

# main.c stands in front of this function, also for libraries that the worker was not linked with.
set(exported ${PROJECT_BINARY_DIR}/worker-exports.list)
file(CONFIGURE OUTPUT ${exported} CONTENT "{ ucp_worker_progress; };\n")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/placeholder.c CONTENT "typedef int nothing;\n")

foreach(family ${COLLCHECK_MPI_FAMILIES})
  set(name ${family_${family}_mpi})
  collcheck_library(cc_mpi_${family} harness/backends/mpi cc_worker mpi::${name})
  collcheck_program(collcheck-worker-${family} harness/backends/mpi/main.c ${COLLCHECK_LIBEXEC} cc_mpi_${family}
    -Wl,--dynamic-list=${exported})
  collcheck_lint_once(${name} cc_mpi_${family} collcheck-worker-${family})
  # CMake keeps the folder of a linked library in the installed program, unless it lies in the project.
  get_filename_component(folder ${mpi_${name}_library} DIRECTORY)
  string(FIND ${folder} ${PROJECT_SOURCE_DIR}/ in_source)
  string(FIND ${folder} ${PROJECT_BINARY_DIR}/ in_build)
  if(in_source EQUAL 0 OR in_build EQUAL 0)
    set_property(TARGET collcheck-worker-${family} APPEND PROPERTY INSTALL_RPATH ${folder})
  endif()

  # The loader insists on the soname that the worker was linked with. When a library of another soname is tested, an
  # empty one takes that name, so that the original need not be installed and cannot supply a function.
  list(LENGTH family_${family}_sonames sonames)
  if(sonames GREATER 1)
    set(folder ${COLLCHECK_LIBEXEC}/placeholder-${family})
    add_library(placeholder-${family} MODULE ${PROJECT_BINARY_DIR}/placeholder.c)
    target_compile_options(placeholder-${family} PRIVATE -fno-sanitize=all -fno-profile-arcs)
    target_link_options(placeholder-${family} PRIVATE -fno-sanitize=all)
    set_target_properties(placeholder-${family} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${mpi_${name}_soname}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} EXPORT_COMPILE_COMMANDS OFF)
    install(TARGETS placeholder-${family} DESTINATION ${folder})
  endif()
endforeach()
