# The launch tracer: two libraries that drivers load into the traced program, and the part of the command that carries
# them and reads what they record.

# They bring their own C++ runtime and export only their entry points, as the program may have any other.
function(fieldline_add_injected target source)
  add_library(${target} MODULE ${source} ../src/device/launch_log.cpp)
  target_include_directories(${target} PRIVATE ../src)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc -s LINKER:--gc-sections
                      LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_dependencies(fieldline_trace ${target})
  set_property(SOURCE folder.cpp APPEND PROPERTY OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/lib${target}.so)
endfunction()

set(readers arguments.cpp child.cpp formats.cpp launches.cpp)
list(TRANSFORM readers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_library(fieldline_trace OBJECT folder.cpp ${readers})
fieldline_unite_sources(fieldline_trace ${readers})
target_include_directories(fieldline_trace INTERFACE ..)
target_link_libraries(fieldline_trace PRIVATE fieldline_internal nlohmann_json::nlohmann_json)
target_compile_options(fieldline_trace PRIVATE $<$<CONFIG:Release>:-O1>)

fieldline_add_injected(fieldline_opencl_layer opencl_layer.cpp)

find_program(FIELDLINE_NVCC nvcc)
get_filename_component(nvcc_folder "${FIELDLINE_NVCC}" DIRECTORY)
set(toolkits ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} ${nvcc_folder}/.. /usr/local/cuda)
find_path(FIELDLINE_CUDA_DIR cuda.h HINTS ${toolkits} PATH_SUFFIXES include)
find_path(FIELDLINE_CUPTI_DIR cupti.h HINTS ${toolkits} PATH_SUFFIXES include extras/CUPTI/include)
find_library(FIELDLINE_CUPTI_LIBRARY cupti HINTS ${toolkits} PATH_SUFFIXES lib64 lib extras/CUPTI/lib64)
if(FIELDLINE_CUDA_DIR AND FIELDLINE_CUPTI_DIR)
  file(STRINGS ${FIELDLINE_CUDA_DIR}/cuda.h has_cuda_12 REGEX "define CUDA_VERSION (1[2-9]|[2-9][0-9])[0-9][0-9][0-9]")
endif()
if(has_cuda_12)
  fieldline_add_injected(fieldline_cuda_injection cuda_injection.cpp)
  get_filename_component(cupti_folder "${FIELDLINE_CUPTI_LIBRARY}" DIRECTORY)
  target_include_directories(fieldline_cuda_injection SYSTEM PRIVATE ${FIELDLINE_CUDA_DIR} ${FIELDLINE_CUPTI_DIR})
  target_compile_definitions(fieldline_cuda_injection PRIVATE FIELDLINE_CUPTI_FOLDER="${cupti_folder}")
  target_compile_definitions(fieldline_trace PRIVATE FIELDLINE_CUDA_INJECTION="$<TARGET_FILE:fieldline_cuda_injection>")
else()
  message(STATUS "No CUDA toolkit of version 12 or later with CUPTI was found, so `fieldline trace` will not see CUDA")
endif()
target_compile_definitions(fieldline_trace PRIVATE FIELDLINE_OPENCL_LAYER="$<TARGET_FILE:fieldline_opencl_layer>"
                                                   FIELDLINE_SYSTEM_LIBRARIES="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
