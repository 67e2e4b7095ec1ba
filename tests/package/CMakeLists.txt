# A program outside the checkout that uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(own_kernel LANGUAGES CXX)

find_package(fieldline REQUIRED)
add_executable(own_kernel main.cpp)
target_link_libraries(own_kernel PRIVATE fieldline::fieldline)
fieldline_embed(own_kernel kernel_files ${CMAKE_CURRENT_SOURCE_DIR} square.h)
