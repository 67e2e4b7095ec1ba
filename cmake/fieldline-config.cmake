include("${CMAKE_CURRENT_LIST_DIR}/fieldline-dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/fieldline-embed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/fieldline-targets.cmake")
