cmake_minimum_required(VERSION 3.18)
project(collcheck VERSION 0.2.0 LANGUAGES C)

option(COLLCHECK_TESTS "Build the tests and benchmarks (needs CMocka)" OFF)
option(COLLCHECK_WERROR "Treat warnings as errors" OFF)
option(COLLCHECK_SANITIZE "Build with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl>=2)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(XML REQUIRED IMPORTED_TARGET libxml-2.0)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)
pkg_check_modules(CLP REQUIRED IMPORTED_TARGET clp)
pkg_check_modules(NAUTY REQUIRED IMPORTED_TARGET nauty)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone>=4)
pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
include(cmake/mpi.cmake)
include(cmake/nccl.cmake)

# The build tree has the layout of an installation, so the programs find each other the same way in both.
set(COLLCHECK_LIBEXEC libexec/collcheck)
set(COLLCHECK_DATA share/collcheck)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE CC_VERSION="${PROJECT_VERSION}")
# The oracles' proofs need every floating-point operation to be rounded as written.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -ffp-contract=off)
if(COLLCHECK_WERROR)
  add_compile_options(-Werror)
endif()
if(COLLCHECK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # Clang counts NULL + 0 as an overflow, which is how every loop over an empty array ends. C2y defines it.
  add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
endif()

# A library of all the sources in some folders, which may be patterns. The arguments after them are what it uses.
function(collcheck_library name folders)
  list(TRANSFORM folders APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/main\\.c$|/worker/protocol\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Copies the Python under a folder into the build, and installs it.
function(collcheck_python_files source destination)
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${source} ${source}/*.py)
  foreach(script ${scripts})
    configure_file(${source}/${script} ${destination}/${script} COPYONLY)
    get_filename_component(subfolder ${destination}/${script} DIRECTORY)
    install(FILES ${source}/${script} DESTINATION ${subfolder})
  endforeach()
endfunction()

function(collcheck_program name source destination)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name} DESTINATION ${destination})
endfunction()

collcheck_library(cc_support support PkgConfig::JANSSON PkgConfig::YAJL PkgConfig::YAML PkgConfig::XML m)
collcheck_library(cc_oracles "oracles/*" cc_support PkgConfig::MPFR PkgConfig::XXHASH)
include(cmake/kernels.cmake)
collcheck_library(cc_reports "reports/*" cc_oracles)
include(cmake/page.cmake)
collcheck_library(cc_synth "synth;synth/schedule;synth/generators;synth/prove;synth/topology;synth/routing;synth/cost" cc_oracles PkgConfig::GMP)
collcheck_library(cc_solver synth/solver cc_synth PkgConfig::CLP PkgConfig::NAUTY)
collcheck_library(cc_scenarios "scenarios;scenarios/*" cc_reports cc_synth Threads::Threads)
collcheck_library(cc_reproducible libraries/reproducible m)
target_compile_options(cc_reproducible PRIVATE -fvisibility=hidden -fno-trapping-math)
collcheck_library(cc_runtime harness/runtime cc_reports)
collcheck_library(cc_symbols harness/symbols cc_reports PkgConfig::DW PkgConfig::CAPSTONE)
collcheck_library(cc_backends harness/backends cc_support ${CMAKE_DL_LIBS})
target_compile_definitions(cc_backends PRIVATE CC_LIBEXEC_FROM_BIN="../${COLLCHECK_LIBEXEC}")
add_library(cc_protocol STATIC harness/worker/protocol.c harness/worker/roster.c harness/worker/status_page.c)
target_link_libraries(cc_protocol PUBLIC cc_backends cc_runtime cc_scenarios)
collcheck_library(cc_worker "harness/worker;harness/worker/serve;harness/backends/adapters;harness/backends/adapters/*"
  cc_protocol cc_reproducible PkgConfig::FFI Threads::Threads ${CMAKE_DL_LIBS})
# Instrumented code finds its callbacks in the worker.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/callbacks.list CONTENT "{ __sanitizer_cov_trace_*; };\n")
target_link_options(cc_worker INTERFACE -Wl,--dynamic-list=${PROJECT_BINARY_DIR}/callbacks.list)
collcheck_library(cc_standalone harness/standalone cc_scenarios)
target_sources(cc_standalone PRIVATE harness/backends/mpi/signatures.c)
collcheck_library(cc_supervisor "harness/supervisor;harness/supervisor/*" cc_protocol cc_standalone cc_symbols)
target_compile_definitions(cc_supervisor PRIVATE CC_DATA_FROM_BIN="../${COLLCHECK_DATA}"
  CC_LIBEXEC_FROM_BIN="../${COLLCHECK_LIBEXEC}")
include(cmake/watch.cmake)
include(cmake/apply.cmake)
collcheck_library(cc_cli harness/cli cc_supervisor cc_monitor cc_apply cc_solver)
target_compile_definitions(cc_cli PRIVATE CC_DATA_FROM_BIN="../${COLLCHECK_DATA}"
  CC_LIBEXEC_FROM_BIN="../${COLLCHECK_LIBEXEC}")
collcheck_program(collcheck harness/cli/main.c bin cc_cli)

# Other programs load it, and have no sanitizer's runtime.
add_library(collcheck_coverage SHARED libraries/coverage/stub.c)
target_compile_options(collcheck_coverage PRIVATE -fno-sanitize=all -fno-profile-arcs)
target_link_options(collcheck_coverage PRIVATE -fno-sanitize=all)
set_target_properties(collcheck_coverage PROPERTIES
  EXPORT_NAME coverage SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS collcheck_coverage EXPORT collcheck DESTINATION lib)

if(MPI_C_FOUND)
  include(cmake/mpi_workers.cmake)

  add_library(collcheck_reproducible SHARED libraries/reproducible/mpi/library.c)
  target_link_libraries(collcheck_reproducible PRIVATE cc_reproducible Threads::Threads PUBLIC MPI::MPI_C)
  target_link_options(collcheck_reproducible PRIVATE -Wl,--exclude-libs,ALL)
  target_include_directories(collcheck_reproducible INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  set_target_properties(collcheck_reproducible PROPERTIES
    EXPORT_NAME reproducible SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS collcheck_reproducible EXPORT collcheck DESTINATION lib)
endif()

if(COLLCHECK_HAVE_NCCL)
  collcheck_library(cc_nccl harness/backends/nccl cc_worker cc_nccl_headers collcheck-kernels collcheck-profiler
    ${NCCL_LIBRARY} CUDA::cudart)
  collcheck_program(collcheck-worker-nccl harness/backends/nccl/main.c ${COLLCHECK_LIBEXEC} cc_nccl)
  collcheck_program(collcheck-check-kernels harness/backends/nccl/check/main.c ${COLLCHECK_LIBEXEC}
    cc_oracles cc_nccl_headers collcheck-kernels CUDA::cudart)
  set_target_properties(collcheck-worker-nccl collcheck-check-kernels PROPERTIES INSTALL_RPATH $ORIGIN)
endif()

include(cmake/torch.cmake)
include(cmake/manifests.cmake)
include(cmake/package.cmake)

if(COLLCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(ci/benchmarks)
endif()
