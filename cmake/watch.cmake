# What `collcheck watch` puts into other people's programs. It exports only entry points, and links to no MPI.
function(collcheck_preloaded_module name)
  add_library(${name} MODULE ${ARGN})
  target_compile_options(${name} PRIVATE -fvisibility=hidden -fno-plt)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE -Wl,--exclude-libs,ALL -Wl,--as-needed -Wl,--gc-sections)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${COLLCHECK_LIBEXEC})
  install(TARGETS ${name} DESTINATION ${COLLCHECK_LIBEXEC})
endfunction()

# The shim also lands in shells and launchers, which have no sanitizer runtime, so it compiles what it uses itself.
# It has the entry points of libraries that get no interceptor too, to report their use. Its dlsym needs a tail call.
add_library(cc_shim_support OBJECT harness/runtime/address.c harness/runtime/exports.c harness/watch/protocol.c
  support/error.c)
target_compile_options(cc_shim_support PRIVATE -fno-sanitize=all -ffunction-sections -fno-profile-arcs)
# clang-tidy's analyser loses track of va_list when it reads a file a second time.
set_target_properties(cc_shim_support PROPERTIES EXPORT_COMPILE_COMMANDS OFF C_VISIBILITY_PRESET hidden)
file(GLOB sources CONFIGURE_DEPENDS harness/watch/shim/*.c)
collcheck_preloaded_module(libcollcheck-watch ${sources} $<TARGET_OBJECTS:cc_shim_support>)
target_compile_options(libcollcheck-watch PRIVATE -fno-sanitize=all -ffunction-sections -O2 -foptimize-sibling-calls
  -fno-profile-arcs -fno-stack-protector)
target_link_options(libcollcheck-watch PRIVATE -fno-sanitize=all)
collcheck_library(cc_watch_client "harness/watch;harness/watch/client" cc_runtime)
target_compile_options(cc_watch_client PRIVATE -fvisibility=hidden -fno-plt)

file(GLOB sources CONFIGURE_DEPENDS harness/watch/mpi/*.c)
foreach(family ${COLLCHECK_MPI_FAMILIES})
  if(family IN_LIST COLLCHECK_KNOWN_MPI_FAMILIES)
    set(mpi mpi::${family_${family}_mpi})
    collcheck_preloaded_module(watch-${family} ${sources} harness/backends/mpi/banner.c harness/backends/mpi/handles.c
      harness/backends/mpi/signatures.c)
    target_include_directories(watch-${family} SYSTEM PRIVATE $<TARGET_PROPERTY:${mpi},INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_definitions(watch-${family} PRIVATE $<TARGET_PROPERTY:${mpi},INTERFACE_COMPILE_DEFINITIONS>
      CC_MPI_FAMILY="${family}")
    target_link_libraries(watch-${family} PRIVATE cc_watch_client)
    collcheck_lint_once(${family_${family}_mpi} watch-${family})
  endif()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS harness/watch/python/*.c)
collcheck_preloaded_module(watch-python ${sources})
target_link_libraries(watch-python PRIVATE cc_watch_client)
collcheck_python_files(harness/watch/python ${COLLCHECK_LIBEXEC}/watch)

if(COLLCHECK_HAVE_NCCL)
  # The worker uses it too. NCCL closes it with its last communicator, and it must remember whom it tells.
  add_library(collcheck-profiler SHARED harness/profiler/plugin.c)
  target_compile_options(collcheck-profiler PRIVATE -fvisibility=hidden -fno-sanitize=all -fno-profile-arcs)
  target_link_libraries(collcheck-profiler PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(collcheck-profiler PRIVATE -fno-sanitize=all -Wl,-z,nodelete)
  set_target_properties(collcheck-profiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${COLLCHECK_LIBEXEC})
  install(TARGETS collcheck-profiler DESTINATION ${COLLCHECK_LIBEXEC})

  file(GLOB sources CONFIGURE_DEPENDS harness/watch/nccl/*.c)
  list(FILTER sources EXCLUDE REGEX "/device\\.c$")
  collcheck_preloaded_module(watch-nccl ${sources})
  target_link_libraries(watch-nccl PRIVATE cc_watch_client cc_backends cc_nccl_headers)
  collcheck_preloaded_module(watch-cuda harness/watch/nccl/device.c)
  target_link_libraries(watch-cuda PRIVATE cc_nccl_headers collcheck-kernels CUDA::cudart)
  set_target_properties(watch-cuda PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endif()

collcheck_library(cc_monitor "harness/watch/monitor;harness/watch/observer" cc_backends cc_runtime cc_symbols)
target_compile_definitions(cc_monitor PRIVATE CC_LIBEXEC_FROM_BIN="../${COLLCHECK_LIBEXEC}")
