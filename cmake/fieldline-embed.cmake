# fieldline_embed(TARGET FUNCTION BASE_DIR FILE...)
#
# Compiles text files into TARGET, behind `std::span<const fieldline::EmbeddedFile> FUNCTION()`. FUNCTION may be
# qualified by a namespace. Each file is named by its path below BASE_DIR.

if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE "|" ";" FILES "${FILES}")
  set(entries "")
  foreach(file IN LISTS FILES)
    get_filename_component(path "${file}" ABSOLUTE BASE_DIR "${BASE_DIR}")
    file(RELATIVE_PATH name "${BASE_DIR}" "${path}")
    file(READ "${path}" text)
    string(APPEND entries "    {\"${name}\", R\"fieldline_file(${text})fieldline_file\"},\n")
  endforeach()
  string(REGEX MATCH "^((.*)::)?([^:]+)$" unused "${FUNCTION}")
  set(definition "std::span<const fieldline::EmbeddedFile> ${CMAKE_MATCH_3}() { return files; }")
  if(CMAKE_MATCH_2)
    set(definition "namespace ${CMAKE_MATCH_2} { ${definition} }")
  endif()
  file(WRITE "${OUTPUT}" "#include <span>\n#include <fieldline/base/files.hpp>\n"
                         "static constexpr fieldline::EmbeddedFile files[] = {\n${entries}};\n${definition}\n")
  return()
endif()

function(fieldline_embed target function base_dir)
  string(MAKE_C_IDENTIFIER "${target}_${function}" stem)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${stem}.cpp")
  set(paths "")
  foreach(file IN LISTS ARGN)
    get_filename_component(path "${file}" ABSOLUTE BASE_DIR "${base_dir}")
    list(APPEND paths "${path}")
  endforeach()
  string(REPLACE ";" "|" joined "${paths}")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DFUNCTION=${function}" "-DBASE_DIR=${base_dir}"
            "-DFILES=${joined}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding ${function}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
