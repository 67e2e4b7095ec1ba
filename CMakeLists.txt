cmake_minimum_required(VERSION 3.25)
project(fieldline VERSION 0.1.0 LANGUAGES CXX)

option(FIELDLINE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FIELDLINE_MPI "Build the command with MPI, where that is found" ON)
option(FIELDLINE_PYTHON "Build the Python package; Python_EXECUTABLE needs nanobind" OFF)
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno -fno-semantic-interposition)

# By default GCC spends a tenth of its time on collecting garbage, to save a fifth of its memory.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)

if(SKBUILD)
  message(NOTICE "This build takes about 20 minutes of one core. On Debian and Ubuntu, `make packages` installs what it needs.")
endif()

find_program(FIELDLINE_CCACHE ccache)
if(FIELDLINE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With these it takes precompiled headers, and checkouts share their objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      ${FIELDLINE_CCACHE})
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(cmake/fieldline-dependencies.cmake)
include(cmake/fieldline-embed.cmake)
include(cmake/instruction-sets.cmake)
include(cmake/unite-sources.cmake)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(xsimd REQUIRED)
find_path(FIELDLINE_STB_DIR stb/stb_truetype.h REQUIRED)
find_path(FIELDLINE_METIS_DIR metis.h REQUIRED)
find_file(FIELDLINE_FONT DejaVuSans.ttf PATHS /usr/share/fonts /usr/share/fonts/truetype
          PATH_SUFFIXES dejavu dejavu-sans-fonts TTF REQUIRED DOC "The font of the pictures, which is embedded")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS src/*_simd.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp src/bench/*.cpp)
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS src/*.h)
file(GLOB example_files CONFIGURE_DEPENDS examples/*/*.toml examples/*/*.csv examples/*/*.obj examples/*/*.raw
     examples/*/*.geo examples/*/*.msh examples/*/*.step)
file(GLOB_RECURSE front_sources CONFIGURE_DEPENDS src/case/*.cpp src/run/*.cpp src/study/*.cpp src/problems/*.cpp)
file(GLOB report_sources CONFIGURE_DEPENDS src/report/*.cpp)
list(APPEND front_sources ${report_sources})
list(REMOVE_ITEM sources ${simd_sources} ${cli_sources} ${front_sources})

# What the library's own files, and the tests, are compiled with.
add_library(fieldline_internal INTERFACE)
target_include_directories(fieldline_internal INTERFACE include src)
target_link_libraries(fieldline_internal INTERFACE fmt::fmt OpenMP::OpenMP_CXX Eigen3::Eigen)
# Not the target: Debian's links a library that it does not have.
target_include_directories(fieldline_internal SYSTEM INTERFACE ${xsimd_INCLUDE_DIRS})
target_compile_definitions(fieldline_internal INTERFACE
  FIELDLINE_HAS_AVX2=$<IN_LIST:avx2,${FIELDLINE_BUILT_SETS}>
  FIELDLINE_HAS_AVX512=$<IN_LIST:avx512,${FIELDLINE_BUILT_SETS}>)

add_library(fieldline STATIC ${sources})
add_library(fieldline::fieldline ALIAS fieldline)
fieldline_unite_sources(fieldline ${sources})
target_compile_features(fieldline PUBLIC cxx_std_20)
target_include_directories(fieldline PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(fieldline
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE $<BUILD_INTERFACE:fieldline_internal> OpenMP::OpenMP_CXX LAPACK::LAPACK muparser::muparser
          EXPAT::EXPAT fieldline::metis fieldline::udunits2 fieldline::utf8proc PNG::PNG TIFF::TIFF
          tomlplusplus::tomlplusplus ZLIB::ZLIB ${CMAKE_DL_LIBS})
set(common_headers <algorithm> <atomic> <chrono> <complex> <filesystem> <functional> <map> <memory> <numeric> <optional>
    <set> <span> <variant> <fmt/format.h>)
target_precompile_headers(fieldline PRIVATE ${common_headers})
set_source_files_properties(src/base/host.cpp PROPERTIES COMPILE_DEFINITIONS FIELDLINE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(src/report/draw/canvas.cpp PROPERTIES COMPILE_DEFINITIONS FIELDLINE_FONT="${FIELDLINE_FONT}")
target_include_directories(fieldline SYSTEM PRIVATE ${FIELDLINE_STB_DIR} ${FIELDLINE_METIS_DIR})
fieldline_embed(fieldline fieldline::kernel_files ${PROJECT_SOURCE_DIR}/src ${kernel_files})
fieldline_embed(fieldline fieldline::example_files ${PROJECT_SOURCE_DIR}/examples ${example_files})
find_path(FIELDLINE_UNITS_DIR udunits2-base.xml PATHS ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/xml/udunits share/udunits
          REQUIRED)
fieldline_embed(fieldline fieldline::unit_database_files ${FIELDLINE_UNITS_DIR} udunits2-prefixes.xml udunits2-base.xml
                udunits2-derived.xml udunits2-accepted.xml udunits2-common.xml)

foreach(set IN LISTS FIELDLINE_BUILT_SETS)
  add_library(fieldline_${set} OBJECT ${simd_sources})
  target_link_libraries(fieldline_${set} PRIVATE fieldline_internal)
  target_compile_definitions(fieldline_${set} PRIVATE FIELDLINE_INSTRUCTION_SET=${set})
  target_compile_options(fieldline_${set} PRIVATE ${FIELDLINE_FLAGS_${set}} -ffp-contract=fast
    # Without these GCC undoes the interleaving of a Lanes' registers, which costs a fifth of the speed.
    $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter -fschedule-insns -fsched-pressure>)
  target_precompile_headers(fieldline_${set} PRIVATE ${common_headers} <xsimd/xsimd.hpp>)
  target_sources(fieldline PRIVATE $<TARGET_OBJECTS:fieldline_${set}>)
endforeach()
if(FIELDLINE_INSTRUCTION_SETS STREQUAL "host" AND NOT FIELDLINE_BUILT_SETS STREQUAL "baseline")
  # This processor takes the wider set, so the baseline need only be right, and quick to build.
  target_compile_options(fieldline_baseline PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  target_compile_definitions(fieldline_baseline PRIVATE FIELDLINE_FEW_KERNELS)
endif()

# These only read cases and write results, so compile time matters more than their speed. They alone use JSON, whose
# header costs each file two seconds even when it is precompiled.
add_library(fieldline_front OBJECT ${front_sources})
fieldline_unite_sources(fieldline_front ${front_sources})
target_link_libraries(fieldline_front PRIVATE fieldline_internal nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
target_precompile_headers(fieldline_front PRIVATE ${common_headers} <nlohmann/json.hpp>)
target_compile_options(fieldline_front PRIVATE $<$<CONFIG:Release>:-O1>)
target_sources(fieldline PRIVATE $<TARGET_OBJECTS:fieldline_front>)

add_subdirectory(trace)
add_executable(fieldline_cli ${cli_sources})
fieldline_unite_sources(fieldline_cli ${cli_sources})
target_compile_options(fieldline_cli PRIVATE $<$<CONFIG:Release>:-Og>)  # it only calls the library
set_target_properties(fieldline_cli PROPERTIES OUTPUT_NAME fieldline)
target_link_libraries(fieldline_cli PRIVATE fieldline fieldline_internal fieldline_trace CLI11::CLI11)
target_link_options(fieldline_cli PRIVATE LINKER:--as-needed)
# Only the command knows MPI.
set(MPI_CXX_SKIP_MPICXX ON)
if(FIELDLINE_MPI)
  find_package(MPI COMPONENTS CXX)
endif()
if(FIELDLINE_MPI AND MPI_CXX_FOUND)
  target_link_libraries(fieldline_cli PRIVATE MPI::MPI_CXX)
  target_compile_definitions(fieldline_cli PRIVATE FIELDLINE_HAS_MPI)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fieldline)
write_basic_package_version_file(fieldline-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS fieldline_cli)
install(TARGETS fieldline EXPORT fieldline-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/fieldline TYPE INCLUDE)
install(EXPORT fieldline-targets NAMESPACE fieldline:: DESTINATION ${package_dir})
install(FILES cmake/fieldline-config.cmake cmake/fieldline-dependencies.cmake cmake/fieldline-embed.cmake
              ${PROJECT_BINARY_DIR}/fieldline-config-version.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

if(FIELDLINE_PYTHON)
  add_subdirectory(python)
endif()
if(FIELDLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
