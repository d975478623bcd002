# Adds the AVX2 twins of the oracle kernels, and xxHash's choice of vector width, where they can be built.
include(CheckCCompilerFlag)
include(CheckSymbolExists)

check_c_compiler_flag(-mavx2 CC_HAVE_AVX2_FLAG)
if(CC_HAVE_AVX2_FLAG)
  add_library(cc_kernels_avx2 OBJECT oracles/kernels_draw.c oracles/kernels_screen.c)
  target_compile_options(cc_kernels_avx2 PRIVATE -mavx2)
  target_compile_definitions(cc_kernels_avx2 PRIVATE CC_BUILDING_AVX2)
  target_sources(cc_oracles PRIVATE $<TARGET_OBJECTS:cc_kernels_avx2>)
  target_compile_definitions(cc_oracles PRIVATE CC_HAVE_AVX2_KERNELS)
endif()

set(CMAKE_REQUIRED_LIBRARIES PkgConfig::XXHASH)
check_symbol_exists(XXH3_128bits_update_dispatch xxh_x86dispatch.h CC_HAVE_XXH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)
if(CC_HAVE_XXH_DISPATCH)
  target_compile_definitions(cc_oracles PRIVATE CC_HAVE_XXH_DISPATCH)
endif()
