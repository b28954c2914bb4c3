add_executable(braggart_cli cluster.cpp cluster_options.cpp files.cpp find.cpp
  find_options.cpp info.cpp main.cpp report.cpp simulate.cpp terminal.cpp)
set_target_properties(braggart_cli PROPERTIES OUTPUT_NAME braggart)
target_link_libraries(braggart_cli PRIVATE braggart::braggart CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# Parsing options needs no speed, and CLI11 is slow to optimise.
target_compile_options(braggart_cli PRIVATE $<$<CONFIG:Release>:-O1>)
