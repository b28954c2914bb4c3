execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

add_compile_options(-Wno-shadow)  # for nanobind's own sources
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS
  src/array_source.cpp src/finder.cpp src/frames.cpp src/hit_runs.cpp src/hits.cpp src/index.cpp
  src/module.cpp src/options.cpp src/run.cpp)
target_link_libraries(_core PRIVATE braggart_internals nlohmann_json::nlohmann_json)
# Other modules in the process have CUDA runtimes, fmt and HDF5 filters of their own.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core DESTINATION braggart)
  return()
endif()

# With the build folder's python/ on PYTHONPATH, the package works without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/braggart)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/braggart braggart/*.py)
foreach(name IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/braggart/${name} ${package}/${name} SYMBOLIC)
endforeach()
