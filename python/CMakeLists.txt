# The component `python` is the content of the wheel. Other builds keep a copy of it in python/site.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${binding_sources})
fieldline_unite_sources(_core ${binding_sources})
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(_core PRIVATE fieldline fieldline_internal)
target_link_options(_core PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)

# Where NVIDIA's packages of NVRTC 13 and 12 put it.
set(nvrtc_folders "$ORIGIN/../nvidia/cu13/lib" "$ORIGIN/../nvidia/cuda_nvrtc/lib")
set_target_properties(_core PROPERTIES INSTALL_RPATH "${nvrtc_folders}")
if(SKBUILD)
  set_target_properties(fieldline_cli PROPERTIES INSTALL_RPATH "${nvrtc_folders}")
endif()

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _core fieldline_cli DESTINATION fieldline ${in_wheel})
install(DIRECTORY fieldline DESTINATION . ${in_wheel} PATTERN __pycache__ EXCLUDE)
install(FILES _fieldline_command.py DESTINATION . ${in_wheel})

# The notices of all that is compiled in or carried along.
foreach(package fonts-dejavu-core libcli11-dev libdeflate-dev libeigen3-dev libexpat1-dev libfmt-dev libgomp1
        libjpeg-dev liblerc-dev liblzma-dev libmetis-dev libmuparser-dev libopenblas-openmp-dev libpng-dev libstb-dev
        libtiff-dev libtomlplusplus-dev libudunits2-dev libutf8proc-dev libwebp-dev libxsimd-dev libzstd-dev
        nlohmann-json3-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION fieldline/licenses RENAME ${package} OPTIONAL ${in_wheel})
endforeach()
file(GLOB notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${notice} DESTINATION fieldline/licenses RENAME nanobind ${in_wheel})
install(FILES ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h DESTINATION fieldline/licenses ${in_wheel})

if(NOT SKBUILD)
  add_custom_target(fieldline_python ALL
    COMMAND ${CMAKE_COMMAND} -E rm -rf site
    COMMAND ${CMAKE_COMMAND} --install . --component python --prefix site > install.log
    DEPENDS _core fieldline_cli)
endif()
