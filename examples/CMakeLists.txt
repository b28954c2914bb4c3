cmake_minimum_required(VERSION 3.25)
project(braggart_examples LANGUAGES CXX)

find_package(braggart REQUIRED)
foreach(example files receiver stages)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE braggart::braggart)
endforeach()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_executable(tracker tracker.cpp)
  target_link_libraries(tracker PRIVATE braggart::braggart CUDA::cudart_static)
endif()
