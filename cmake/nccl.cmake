# Sets COLLCHECK_HAVE_NCCL if the CUDA Toolkit and NCCL are there, and wanted.
option(COLLCHECK_CUDA "Build the nccl backend where the CUDA Toolkit and NCCL are found" ON)

if(COLLCHECK_CUDA)
  find_package(CUDAToolkit 11.8 QUIET)
endif()
if(COLLCHECK_CUDA AND CUDAToolkit_FOUND)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS $ENV{NCCL_HOME}/include ${CUDAToolkit_INCLUDE_DIRS})
  find_library(NCCL_LIBRARY nccl HINTS $ENV{NCCL_HOME}/lib ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_BIN_DIR}/../lib)
endif()
if(NOT (COLLCHECK_CUDA AND CUDAToolkit_FOUND AND NCCL_INCLUDE_DIR AND NCCL_LIBRARY))
  message(STATUS "The nccl backend is absent: it needs COLLCHECK_CUDA, the CUDA Toolkit and NCCL")
  return()
endif()

set(COLLCHECK_HAVE_NCCL ON)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80 90)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)

add_library(cc_nccl_headers INTERFACE)
target_include_directories(cc_nccl_headers SYSTEM INTERFACE ${NCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})

# Before the project's options, which are for C. Fusing would change the oracles' roundings.
add_library(collcheck-kernels SHARED harness/backends/nccl/kernels.cu)
target_include_directories(collcheck-kernels PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(collcheck-kernels PRIVATE --fmad=false $<$<BOOL:${COLLCHECK_WERROR}>:--Werror=all-warnings>)
set_target_properties(collcheck-kernels PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Shared
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/collcheck INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
install(TARGETS collcheck-kernels DESTINATION libexec/collcheck)
