# What `collcheck apply` puts into other people's programs: a shim, and a module for each family of MPIs.
collcheck_library(cc_apply harness/apply cc_synth)
if(NOT MPI_C_FOUND)
  return()
endif()

collcheck_preloaded_module(libcollcheck-apply harness/apply/shim/shim.c)
# It also lands in shells, which have no sanitizer runtime.
target_compile_options(libcollcheck-apply PRIVATE -fno-sanitize=all -fno-profile-arcs)
target_link_options(libcollcheck-apply PRIVATE -fno-sanitize=all)

file(GLOB sources CONFIGURE_DEPENDS harness/apply/mpi/*.c)
foreach(family ${COLLCHECK_MPI_FAMILIES})
  if(family IN_LIST COLLCHECK_KNOWN_MPI_FAMILIES)
    set(mpi mpi::${family_${family}_mpi})
    collcheck_preloaded_module(apply-${family} ${sources} harness/backends/mpi/handles.c harness/backends/mpi/signatures.c)
    target_include_directories(apply-${family} SYSTEM PRIVATE $<TARGET_PROPERTY:${mpi},INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_definitions(apply-${family} PRIVATE $<TARGET_PROPERTY:${mpi},INTERFACE_COMPILE_DEFINITIONS>)
    target_link_libraries(apply-${family} PRIVATE cc_apply cc_worker)
    collcheck_lint_once(${family_${family}_mpi} apply-${family})
  endif()
endforeach()
