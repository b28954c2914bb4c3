add_executable(braggart_bench frames.cpp hits.cpp index.cpp limits.cpp main.cpp pipeline.cpp
  serial.cpp stages.cpp stream.cpp ../tests/support/frames.cpp ../tests/support/hits.cpp
  ../tests/support/lattices.cpp ../tests/support/spot_lists.cpp)
target_include_directories(braggart_bench PRIVATE ../tests)
target_link_libraries(braggart_bench PRIVATE braggart_internals CLI11::CLI11 PkgConfig::LZ4
  PkgConfig::ZMQ nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
if(BRAGGART_HAS_CUDA)
  target_sources(braggart_bench PRIVATE gpu_finder.cpp gpu_floor.cpp gpu_hits.cpp gpu_limits.cu)
  target_link_libraries(braggart_bench PRIVATE CUDA::cudart_static)
  target_compile_definitions(braggart_bench PRIVATE BRAGGART_HAS_CUDA)
endif()
