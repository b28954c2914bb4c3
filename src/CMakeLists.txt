# Each folder is a library that sees the headers of only the folders that it links, so that a wrong
# dependency fails to compile.
function(add_part name)
  cmake_parse_arguments(part "" "" "SOURCES;USES" ${ARGN})
  list(TRANSFORM part_SOURCES PREPEND ${name}/)
  add_library(braggart_${name} STATIC ${part_SOURCES})
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/headers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${headers}/${name} SYMBOLIC)
  target_include_directories(braggart_${name} PUBLIC ${headers} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(braggart_${name} PRIVATE fmt::fmt ${part_USES})
endfunction()

add_part(core
  SOURCES attenuation.cpp bitmap.cpp bitshuffle.cpp byte_offset.cpp calibration.cpp cbf.cpp
          descriptor.cpp detector.cpp dispersion.cpp engine.cpp frame.cpp hit_settings.cpp ice.cpp image.cpp
          layout.cpp live_frames.cpp mask_shapes.cpp parallel.cpp plan.cpp ring_maps.cpp ring_table.cpp
          scattering.cpp settings.cpp spot.cpp spot_figures.cpp static_mask.cpp sweep.cpp text.cpp
  USES ${MD_LIBRARY} resolv Threads::Threads)

add_part(cpu
  SOURCES bitshuffle.cpp byte_offset.cpp decode.cpp engine.cpp hit_clusterer.cpp hit_engine.cpp
          hit_link.cpp hit_order.cpp judge.cpp label.cpp lz4.cpp
          ring_sum.cpp rings.cpp runs.cpp screen.cpp simd.cpp threshold.cpp unshuffle.cpp
  USES braggart_core hwy::hwy Threads::Threads)
# Only the instruction sets that cpu/simd.hpp names.
target_compile_definitions(braggart_cpu PRIVATE HWY_COMPILE_ALL_ATTAINABLE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")

if(BRAGGART_HAS_CUDA)
  add_part(cuda
    SOURCES bitshuffle.cu byte_offset.cu compressible.cpp decode.cpp engine.cpp frame_bits.cu
            gpus.cpp hit_arrays.cpp hit_clusterer.cpp hit_engine.cu hit_label.cu hit_measure.cu
            judge.cu label.cu ring_results.cu ring_sum.cu ring_table.cpp ring_threshold.cu
            runtime.cpp screen.cu threshold.cu timepix.cu values.cu
    USES braggart_core CUDA::cudart_static)
  string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
  list(SORT architectures COMPARE NATURAL)
  list(APPEND architectures 0)  # for "native" and "all"
  list(GET architectures 0 oldest)
  target_compile_definitions(braggart_cuda PRIVATE BRAGGART_OLDEST_GPU=${oldest})
else()
  add_part(cuda SOURCES absent.cpp USES braggart_core)
endif()

add_part(hdf5
  SOURCES driver.cpp handle.cpp node.cpp
  USES braggart_core)
target_link_libraries(braggart_hdf5 PUBLIC PkgConfig::HDF5)

add_part(read
  SOURCES any_file.cpp calibration.cpp cbf.cpp cbf_mini_header.cpp cbf_section.cpp cbf_tables.cpp
          cbor.cpp cif.cpp cif_parser.cpp detector_json.cpp elements.cpp expt.cpp expt_list.cpp
          file_list.cpp follow.cpp hdf5_filters.cpp hdf5_hits.cpp hdf5_planes.cpp hdf5_reader.cpp
          hdf5_virtual.cpp hit_columns.cpp hit_files.cpp hit_tables.cpp input_file.cpp mask.cpp
          new_files.cpp nexus.cpp npy.cpp nxmx.cpp nxmx_frames.cpp nxmx_geometry.cpp nxmx_header.cpp
          packets.cpp poni.cpp smv.cpp source.cpp stream_array.cpp stream_folder.cpp
          stream_message.cpp stream_setup.cpp stream_v1.cpp stream_v2.cpp text_hits.cpp
          text_table.cpp tiff.cpp timepix_tables.cpp
  USES braggart_core braggart_cpu braggart_hdf5 ZLIB::ZLIB BZip2::BZip2 PkgConfig::ZSTD
       PkgConfig::TIFF PkgConfig::CBOR nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(braggart_read SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})
set_source_files_properties(read/cif_parser.cpp PROPERTIES COMPILE_OPTIONS -std=c++17)

add_part(write
  SOURCES cbf.cpp centring.cpp crystfel_geometry.cpp cxi.cpp cxi_frames.cpp frame_columns.cpp
          frame_json.cpp frame_picture.cpp frame_png.cpp hdf5_output.cpp hit_labels.cpp hit_tables.cpp
          hot_mask.cpp ordered_jobs.cpp output_file.cpp picture.cpp profile_csv.cpp refl.cpp
          refl_columns.cpp results_h5.cpp settings_json.cpp spot_csv.cpp spot_xds.cpp writers.cpp
          report/advice.cpp report/charts.cpp report/exhibits.cpp report/report.cpp report/trends.cpp
          report/views.cpp
  USES braggart_core braggart_analysis braggart_cpu braggart_hdf5 nlohmann_json::nlohmann_json
       PkgConfig::DEFLATE PkgConfig::PNG Threads::Threads)
include(write/report/page.cmake)
embed_page(braggart_write)
target_include_directories(braggart_write SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR})
target_compile_definitions(braggart_write PRIVATE BRAGGART_VERSION="${PROJECT_VERSION}" MSGPACK_NO_BOOST)

add_part(stream
  SOURCES encoder.cpp publisher.cpp receiver.cpp replay.cpp sequence.cpp socket.cpp
  USES braggart_core braggart_cpu braggart_read braggart_write PkgConfig::CBOR PkgConfig::ZMQ
       nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(braggart_stream SYSTEM PRIVATE ${CPPZMQ_INCLUDE_DIR})

add_part(analysis
  SOURCES advice.cpp crystals.cpp filter.cpp grid.cpp hot_pixels.cpp joiner.cpp links.cpp
          mean_profile.cpp metrics.cpp resolution.cpp spots.cpp
  USES braggart_core)

add_part(simulate
  SOURCES exposure.cpp lattice.cpp simulate.cpp
  USES braggart_core braggart_write)

add_part(pipeline
  SOURCES cluster_run.cpp clusterer.cpp collector.cpp crew.cpp devices.cpp find.cpp finder.cpp
          finish.cpp frame_queue.cpp pipeline.cpp ranks.cpp system.cpp timepix_clock.cpp worker.cpp
  USES braggart_core braggart_cpu braggart_cuda braggart_analysis braggart_read Threads::Threads)
target_compile_definitions(braggart_pipeline PRIVATE BRAGGART_VERSION="${PROJECT_VERSION}")

set(parts pipeline stream simulate write analysis read hdf5 cuda cpu core)
list(TRANSFORM parts PREPEND braggart_)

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

# Every header, for tests and benchmarks.
add_library(braggart_internals INTERFACE)
target_link_libraries(braggart_internals INTERFACE ${parts} fmt::fmt)
