# fieldline_unite_sources(TARGET FILE...)
#
# Compiles the files of each folder a few at a time, as most of a file's time goes to templates that its neighbours
# use too. So private names must differ within a folder. Files that declare case keys, hold kernels or open a
# namespace stay alone.
function(fieldline_unite_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(file IN LISTS ARGN)
    file(STRINGS ${file} reasons_to_stay_alone REGEX "^using namespace|^const [A-Za-z]+Key [a-z]|^#include .*(native\\.hpp|cpu/|kernels/)")
    if(reasons_to_stay_alone)
      continue()
    endif()
    get_filename_component(folder ${file} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    math(EXPR group "(0${files_in_${folder}}) / 6")
    math(EXPR files_in_${folder} "0${files_in_${folder}} + 1")
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${folder}_${group})
  endforeach()
endfunction()
