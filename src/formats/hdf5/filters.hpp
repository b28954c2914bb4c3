/// The HDF5 filters that we undo ourselves, so that no plugin is needed and no lock is held. HDF5
/// is never told of them: its table of filters belongs to the whole process.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace braggart::hdf5 {

struct Filter {
  H5Z_filter_t number = H5Z_FILTER_NONE;
  std::vector<unsigned> values;
  auto operator<=>(const Filter&) const = default;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_bitshuffle_lz4() const;

  /// Throws unless that gives exactly `target`.
  void undo(std::span<const std::byte> stored, std::size_t element_size,
            std::span<std::byte> target) const;
};

/// In the order in which they were applied.
std::vector<Filter> filters_of(hid_t creation_list);

/// Whether undo() knows each of the filters, and the size that each must give.
bool can_undo(std::span<const Filter> filters);

/// Undoes the filters from the last to the first. Throws unless that gives exactly `target`.
void undo(std::span<const Filter> filters, std::span<const std::byte> stored,
          std::size_t element_size, std::span<std::byte> target);

}  // namespace braggart::hdf5
