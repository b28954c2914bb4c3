# Each folder is a library that sees the headers of only the folders that it uses, so that a wrong
# dependency fails to compile. They stand here from the lowest to the highest.
set(parts)
function(add_part name)
  cmake_parse_arguments(part "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp ${name}/*.cu)
  # In a build without CUDA, absent.cpp stands for all of a folder named cuda.
  set(stand_ins ${sources})
  list(FILTER stand_ins INCLUDE REGEX "cuda/absent.cpp")
  if(stand_ins AND BRAGGART_HAS_CUDA)
    list(REMOVE_ITEM sources ${stand_ins})
    list(APPEND part_LINKS CUDA::cudart_static)
  elseif(stand_ins)
    list(FILTER sources EXCLUDE REGEX "(^|/)cuda/")
    list(APPEND sources ${stand_ins})
  endif()
  add_library(braggart_${name} STATIC ${sources})
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/headers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${headers}/${name} SYMBOLIC)
  target_include_directories(braggart_${name} PUBLIC ${headers} ${PROJECT_SOURCE_DIR}/include)
  list(TRANSFORM part_USES PREPEND braggart_)
  target_link_libraries(braggart_${name} PRIVATE fmt::fmt Threads::Threads ${part_USES} ${part_LINKS})
  set(parts braggart_${name} ${parts} PARENT_SCOPE)
endfunction()

# Highway compiles such a file once for each instruction set that cpu/simd/simd.hpp names, by
# including it again.
function(vectorise target)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set(neon $<IF:$<VERSION_LESS:${hwy_VERSION},1.0.4>,HWY_NEON,HWY_NEON_WITHOUT_AES>)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  target_compile_definitions(${target} PRIVATE HWY_COMPILE_ALL_ATTAINABLE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|${neon}|HWY_EMU128|HWY_SCALAR))")
endfunction()

set(json nlohmann_json::nlohmann_json)
# CBFlib exports MD5 functions under the names of libmd's, so it must always be linked after libmd.
set(md_and_cbf ${MD_LIBRARY} ${CBF_LIBRARY})
set(frames base options frame geometry spots)

add_part(base LINKS resolv)
target_compile_definitions(braggart_base PRIVATE BRAGGART_VERSION="${PROJECT_VERSION}")
add_part(options USES base LINKS ${json})
add_part(frame USES base LINKS ${md_and_cbf})
add_part(geometry USES base options frame)
add_part(spots USES base options frame geometry)
add_part(analysis USES ${frames})

add_part(cpu USES ${frames})
vectorise(braggart_cpu
  cpu/decode/byte_offset.cpp cpu/decode/convert_row.cpp cpu/decode/unshuffle.cpp
  cpu/spots/judge.cpp cpu/spots/ring_sum.cpp cpu/spots/screen.cpp)
# GCC turns a choice between floats into vectors only if no operation can trap. No result changes.
set_source_files_properties(cpu/decode/convert_row.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# Gathered pixels are slower to put together in vectors than to store one by one.
set_source_files_properties(cpu/spots/ring_sum.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

add_part(cuda USES ${frames})
if(BRAGGART_HAS_CUDA)
  describe_gpu_code(cuda/gpus.cpp)
endif()

add_part(index USES ${frames} cpu cuda)
vectorise(braggart_index index/cpu/scan.cpp)

add_part(crystal USES ${frames} analysis index)
target_include_directories(braggart_crystal SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})

add_part(io USES base options LINKS ZLIB::ZLIB BZip2::BZip2 PkgConfig::DEFLATE)
target_link_libraries(braggart_io PUBLIC PkgConfig::HDF5)

add_part(formats USES ${frames} analysis cpu crystal io
  LINKS ${json} ${md_and_cbf} PkgConfig::CBOR PkgConfig::DEFLATE PkgConfig::LZ4 PkgConfig::TIFF
  PkgConfig::ZMQ PkgConfig::ZSTD)
target_include_directories(braggart_formats SYSTEM PRIVATE
  ${CBF_INCLUDE_DIR} ${CPPZMQ_INCLUDE_DIR} ${GEMMI_INCLUDE_DIR} ${MSGPACK_INCLUDE_DIR})
target_compile_definitions(braggart_formats PRIVATE MSGPACK_NO_BOOST)
set_source_files_properties(formats/cbf/cif_parser.cpp PROPERTIES COMPILE_OPTIONS -std=c++17)
# CBFlib's headers define many macros, and an MD5 of their own.
set_source_files_properties(formats/cbf/packed.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_part(report USES ${frames} analysis cpu index crystal io formats LINKS ${json} PkgConfig::DEFLATE PkgConfig::PNG)
include(report/page/page.cmake)
embed_page(braggart_report)

add_part(files USES ${frames} analysis cpu index crystal io formats report LINKS ${json})

add_part(stream USES ${frames} analysis cpu io formats files LINKS ${json} PkgConfig::ZMQ)
target_include_directories(braggart_stream SYSTEM PRIVATE ${CPPZMQ_INCLUDE_DIR})

add_part(simulate USES ${frames} io formats)
add_part(pipeline USES ${frames} analysis cpu cuda index crystal io formats files)
add_part(hits USES ${frames} cpu cuda index crystal io formats report files pipeline LINKS ${json})
add_part(commands USES ${frames} analysis cpu index crystal io formats files stream pipeline hits LINKS ${json})

# With a sanitizer, -Og compiles in half the time of -O1. Only these parts then run too slowly.
if(BRAGGART_SANITIZE OR BRAGGART_SANITIZE_THREADS)
  foreach(name frame geometry spots analysis cpu index simulate)
    target_compile_options(braggart_${name} PRIVATE -O1)
  endforeach()
endif()

# The public API alone, for the program, the Python module and projects that build this one.
add_library(braggart INTERFACE)
add_library(braggart::braggart ALIAS braggart)
target_include_directories(braggart INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(braggart INTERFACE cxx_std_20)
foreach(part IN LISTS parts)
  target_link_libraries(braggart INTERFACE $<LINK_ONLY:${part}>)
endforeach()

# The same as one shared library, which is what gets installed. It keeps its dependencies to itself.
add_library(braggart_shared SHARED)
foreach(part IN LISTS parts)
  target_sources(braggart_shared PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()
target_link_libraries(braggart_shared PRIVATE ${parts})
target_compile_features(braggart_shared PUBLIC cxx_std_20)
target_link_options(braggart_shared PRIVATE LINKER:--no-undefined
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(braggart_shared PROPERTIES OUTPUT_NAME braggart EXPORT_NAME braggart
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Every header, for the front ends, the tests and the benchmarks.
add_library(braggart_internals INTERFACE)
target_link_libraries(braggart_internals INTERFACE ${parts} fmt::fmt)
