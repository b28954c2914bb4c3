add_library(braggart_reference STATIC support/frames.cpp support/hits.cpp support/reference.cpp
  support/reference_chunk.cpp support/reference_rings.cpp)
target_include_directories(braggart_reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(braggart_reference PUBLIC braggart_internals PkgConfig::LZ4)

add_executable(braggart_reference_threshold peers/reference_threshold.cpp)
target_link_libraries(braggart_reference_threshold PRIVATE braggart_reference)

find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)

# Without libFuzzer, a fuzz target is a test that runs over its seeds.
add_library(braggart_fuzz_main STATIC fuzz_main.cpp)
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(braggart_fuzz_${name} ${source})
  target_link_libraries(braggart_fuzz_${name} PRIVATE braggart_reference)
  if(BRAGGART_FUZZ)
    target_link_options(braggart_fuzz_${name} PRIVATE -fsanitize=fuzzer)
    continue()
  endif()
  target_link_libraries(braggart_fuzz_${name} PRIVATE braggart_fuzz_main)
  add_test(NAME fuzz/${name} COMMAND sh -c "${SYSTEM_PYTHON} -B \"$0\" seeds-${name} && \"$1\" seeds-${name}"
    ${CMAKE_CURRENT_SOURCE_DIR}/cli/${name}_files.py $<TARGET_FILE:braggart_fuzz_${name}>)
endforeach()

find_package(GTest REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(REMOVE_ITEM sources pipeline/device_memory_test.cpp)
add_executable(braggart_tests support/backends.cpp support/lattices.cpp support/runs.cpp
  support/spot_lists.cpp ${sources})
target_link_libraries(braggart_tests PRIVATE braggart_reference GTest::gtest_main nlohmann_json::nlohmann_json ${MD_LIBRARY})
if(BRAGGART_HAS_CUDA)
  target_sources(braggart_tests PRIVATE pipeline/device_memory_test.cpp)
  target_link_libraries(braggart_tests PRIVATE CUDA::cudart_static)
endif()
if(BRAGGART_SANITIZE OR BRAGGART_SANITIZE_THREADS)
  target_compile_options(braggart_reference PRIVATE -O1)
else()
  target_compile_options(braggart_tests PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

# Each suite and each file of Python is a test, so that they run side by side.
function(add_suite name filter)
  add_test(NAME ${name} COMMAND braggart_tests --gtest_filter=${filter} --gtest_brief=1
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

function(add_pytest file)
  add_test(NAME ${file} COMMAND ${ARGN} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_property(TEST ${file} PROPERTY ENVIRONMENT BRAGGART=$<TARGET_FILE:braggart_cli>
    BRAGGART_SANITIZED=$<OR:$<BOOL:${BRAGGART_SANITIZE}>,$<BOOL:${BRAGGART_SANITIZE_THREADS}>>
    PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1
    TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/thread_sanitizer.supp)
endfunction()

set(suites RealData Bitshuffle ByteOffset Conversions Threshold Label Rings Pipeline Finders Clusters RealHits
  StillSearch RealSpots)
file(GLOB command_line CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/*/test_*.py)
if(BRAGGART_SANITIZE_THREADS)
  # Only what hands work from one thread to another. The widest instruction set stands for all.
  foreach(suite Pipeline Finders)
    add_suite(${suite} On/${suite}.*-*/scalar:*/sse4)
  endforeach()
  list(FILTER command_line INCLUDE REGEX "/test_(writers|report|follow|stream|nothing_lost|timepix).py")
  foreach(file IN LISTS command_line)
    add_pytest(${file} ${PYTEST})
  endforeach()
  add_pytest(cli/commands/test_index.py ${PYTEST} -k "no_byte or stream")
  return()
elseif(BRAGGART_SANITIZE)
  # These take minutes under ASan. The other suites still cover the narrow instruction sets, and sweeps.
  set(left_out -On/RealData.*/scalar:On/RealData.*/sse4)
  set(slow_sweeps :RealSweeps.*:StoredSpots.SweepsHaveTheExpectedBravaisLattice)
  list(REMOVE_ITEM command_line cli/formats/test_with_dials.py)
else()
  add_pytest(package/test_fetch_data.py ${PYTEST})
  add_pytest(package/test_installed.py ${PYTEST})
  set_tests_properties(package/test_installed.py PROPERTIES COST 10)  # so that it starts early
endif()

foreach(suite IN LISTS suites)
  add_suite(${suite} On/${suite}.*${left_out})
endforeach()
list(TRANSFORM suites REPLACE ".+" "On/\\0.*")
list(JOIN suites ":" suites)
add_suite(Others -${suites}${slow_sweeps})

foreach(file IN LISTS command_line)
  add_pytest(${file} ${PYTEST})
endforeach()
if(BRAGGART_PYTHON)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/test_*.py)
  foreach(file IN LISTS files)
    add_pytest(${file} ${Python_EXECUTABLE} -m pytest)
  endforeach()
endif()
