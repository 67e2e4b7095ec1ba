# Sets FIELDLINE_BUILT_SETS, narrowest first, and FIELDLINE_FLAGS_<set>.

set(FIELDLINE_INSTRUCTION_SETS "host" CACHE STRING
    "Instruction sets of the hot loops: host (this processor's and the baseline) or all")
set_property(CACHE FIELDLINE_INSTRUCTION_SETS PROPERTY STRINGS host all)

set(FIELDLINE_FLAGS_baseline "")
set(FIELDLINE_FLAGS_avx2 -mavx2 -mfma -mf16c)
set(FIELDLINE_FLAGS_avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mavx512cd -mfma -mf16c)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND FIELDLINE_FLAGS_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)  # raised in GCC's own headers
endif()

set(FIELDLINE_BUILT_SETS baseline)
if(NOT FIELDLINE_INSTRUCTION_SETS MATCHES "^(host|all)$")
  message(FATAL_ERROR "FIELDLINE_INSTRUCTION_SETS must be host or all")
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Other processors use their vector unit through the baseline.
elseif(FIELDLINE_INSTRUCTION_SETS STREQUAL "all")
  list(APPEND FIELDLINE_BUILT_SETS avx2 avx512)
else()
  include(CheckCXXSymbolExists)
  set(CMAKE_REQUIRED_FLAGS -march=native)
  check_cxx_symbol_exists(__AVX512VL__ cstddef FIELDLINE_HOST_HAS_AVX512)
  check_cxx_symbol_exists(__AVX2__ cstddef FIELDLINE_HOST_HAS_AVX2)
  unset(CMAKE_REQUIRED_FLAGS)
  if(FIELDLINE_HOST_HAS_AVX512)
    list(APPEND FIELDLINE_BUILT_SETS avx512)
  elseif(FIELDLINE_HOST_HAS_AVX2)
    list(APPEND FIELDLINE_BUILT_SETS avx2)
  endif()
endif()
message(STATUS "Instruction sets: ${FIELDLINE_BUILT_SETS}")
