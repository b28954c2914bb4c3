pkg_check_modules(LZ4 REQUIRED IMPORTED_TARGET liblz4)
add_library(braggart_reference STATIC support/frames.cpp support/hits.cpp support/reference.cpp
  support/reference_chunk.cpp support/reference_rings.cpp)
target_include_directories(braggart_reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(braggart_reference PUBLIC braggart_internals PkgConfig::LZ4)

add_executable(braggart_reference_threshold peers/reference_threshold.cpp)
target_link_libraries(braggart_reference_threshold PRIVATE braggart_reference)

foreach(target cbf chunk hits stream)
  add_library(braggart_fuzz_${target}_entry OBJECT fuzz/${target}.cpp)
  target_link_libraries(braggart_fuzz_${target}_entry PUBLIC braggart_reference)
  if(BRAGGART_FUZZ)
    add_executable(braggart_fuzz_${target})
    target_link_libraries(braggart_fuzz_${target} PRIVATE braggart_fuzz_${target}_entry)
    target_link_options(braggart_fuzz_${target} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()

find_package(GTest REQUIRED)
add_executable(braggart_tests
  support/backends.cpp support/runs.cpp
  bitshuffle_test.cpp byte_offset_test.cpp chunk_file_test.cpp finder_test.cpp geometry_test.cpp hits_test.cpp
  real_hits_test.cpp label_test.cpp
  pipeline_test.cpp real_data_test.cpp rings_test.cpp threshold_test.cpp)
target_link_libraries(braggart_tests PRIVATE braggart_reference GTest::gtest_main nlohmann_json::nlohmann_json ${MD_LIBRARY})
target_compile_definitions(braggart_tests PRIVATE BRAGGART_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
if(BRAGGART_HAS_CUDA)
  target_sources(braggart_tests PRIVATE device_memory_test.cpp)
  target_link_libraries(braggart_tests PRIVATE CUDA::cudart_static)
endif()
target_compile_options(braggart_tests PRIVATE $<$<CONFIG:Release>:-O1>)

# A process a suite, so that the suites run side by side and each starts CUDA only once.
if(BRAGGART_SANITIZE)
  # These take minutes under ASan. The other suites still cover the narrow instruction sets.
  set(left_out -On/RealData.*/scalar:On/RealData.*/sse4)
endif()
foreach(suite RealData Bitshuffle ByteOffset Threshold Label Rings Pipeline Finders Clusters RealHits)
  add_test(NAME ${suite} COMMAND braggart_tests --gtest_filter=On/${suite}.*${left_out} --gtest_brief=1)
  list(APPEND suites On/${suite}.*)
endforeach()
list(JOIN suites ":" suites)
add_test(NAME Others COMMAND braggart_tests --gtest_filter=-${suites} --gtest_brief=1)

find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
add_test(NAME CommandLine COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
set_tests_properties(CommandLine PROPERTIES ENVIRONMENT "BRAGGART=$<TARGET_FILE:braggart_cli>;BRAGGART_SANITIZED=$<BOOL:${BRAGGART_SANITIZE}>")

if(NOT BRAGGART_SANITIZE AND NOT BRAGGART_SANITIZE_THREADS)
  add_test(NAME Package COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/package)
  set_tests_properties(Package PROPERTIES ENVIRONMENT "BRAGGART=$<TARGET_FILE:braggart_cli>")
endif()
if(BRAGGART_PYTHON)
  add_test(NAME Python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(Python PROPERTIES ENVIRONMENT "BRAGGART=$<TARGET_FILE:braggart_cli>;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
