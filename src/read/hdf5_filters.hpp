/// The HDF5 filters that we undo ourselves, so that no plugin is needed and no lock is held.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "hdf5/handle.hpp"

namespace braggart::hdf5 {

struct Filter {
  H5Z_filter_t number = H5Z_FILTER_NONE;
  std::vector<unsigned> values;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_bitshuffle_lz4() const;

  /// Whether undo() knows it.
  [[nodiscard]] bool is_ours() const;

  /// Throws unless that gives exactly `target`.
  void undo(std::span<const std::byte> stored, std::size_t element_size,
            std::span<std::byte> target) const;
};

/// In the order in which they were applied.
std::vector<Filter> filters_of(hid_t creation_list);

/// Lets HDF5 itself read bitshuffle and LZ4.
void register_filters();

/// HDF5 does not tell a filter how much it should give, nor check it. While this lasts, the filters
/// that HDF5 calls on this thread refuse a chunk of any other size, unless one of these is 0.
class ChunkSizes {
 public:
  explicit ChunkSizes(std::vector<std::size_t> sizes);
  ChunkSizes(const ChunkSizes&) = delete;
  ChunkSizes& operator=(const ChunkSizes&) = delete;
  ~ChunkSizes();
};

}  // namespace braggart::hdf5
