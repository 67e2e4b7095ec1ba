find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

find_program(Python_EXECUTABLE python3 HINTS ${PROJECT_SOURCE_DIR}/build/venv/bin REQUIRED DOC "With requirements.txt")

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(fieldline_tests ${test_sources})
fieldline_unite_sources(fieldline_tests ${test_sources})
target_include_directories(fieldline_tests PRIVATE .)
target_compile_definitions(fieldline_tests PRIVATE FIELDLINE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_options(fieldline_tests PRIVATE -O0)
target_precompile_headers(fieldline_tests PRIVATE ${common_headers} <gmock/gmock.h>)
target_link_libraries(fieldline_tests PRIVATE fieldline fieldline_internal GTest::gtest_main GTest::gmock rapidcheck)
fieldline_embed(fieldline_tests fieldline::test_kernel_files ${CMAKE_CURRENT_SOURCE_DIR}/device kernels.h group_kernels.h parameters.h)

# They stand in for the drivers of other machines.
add_library(mock_cuda MODULE machines/mock_cuda.cpp)
add_library(mock_opencl MODULE machines/mock_opencl.cpp)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY mock_cuda)

# Where requirements.txt puts NVRTC 13 and 12.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('purelib'))"
                OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(nvrtc_folders ${packages}/nvidia/cu13/lib:${packages}/nvidia/cuda_nvrtc/lib)

# Tests run side by side, so idle threads must not spin. PoCL would compile each kernel again for each group size.
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake "
set(ENV{FIELDLINE} \"${PROJECT_BINARY_DIR}/fieldline\")
set(ENV{FIELDLINE_CACHE_DIR} \"${CMAKE_CURRENT_BINARY_DIR}/kernel-cache\")
string(JOIN : library_path \$ENV{LD_LIBRARY_PATH} \"${nvrtc_folders}\")
set(ENV{LD_LIBRARY_PATH} \"\${library_path}\")
set(ENV{OMP_WAIT_POLICY} passive)
set(ENV{POCL_WORK_GROUP_SPECIALIZATION} 0)
set(ENV{PYTHONDONTWRITEBYTECODE} 1)
set(ENV{PYTHONPATH} \"${PROJECT_BINARY_DIR}/python/site\")
set(ENV{RC_PARAMS} \"seed=1 max_success=40\")
")
gtest_discover_tests(fieldline_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# The four that are left out take over two minutes there.
add_test(NAME BaselineInstructionSet COMMAND fieldline_tests --gtest_filter=*/cpu-*AllTwelve*:*AcrossAThinGap*:*TwoMeshesOfOne*:*In100000Steps*)
set_tests_properties(BaselineInstructionSet PROPERTIES ENVIRONMENT FIELDLINE_SIMD=baseline)

file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
if(NOT FIELDLINE_PYTHON)
  list(FILTER python_tests EXCLUDE REGEX ^python/)
endif()
foreach(file IN LISTS python_tests)
  add_test(NAME ${file} COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endforeach()

add_test(NAME InstalledPackage
         COMMAND ${CMAKE_COMMAND} -DBUILD_DIR=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}"
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/package/install_and_link.cmake)
