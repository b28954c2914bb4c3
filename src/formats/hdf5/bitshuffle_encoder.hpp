/// Making a chunk as HDF5's bitshuffle filter would with LZ4. `frame/bitshuffle.hpp` has the
/// format.
#pragma once

#include <span>
#include <vector>

#include "formats/hdf5/filters.hpp"

namespace braggart::hdf5 {

std::vector<std::byte> encode_bitshuffle_lz4(std::span<const std::byte> elements,
                                             std::size_t element_size);

/// The filter that a data set of such chunks has.
Filter bitshuffle_lz4_filter(std::size_t element_size);

/// Gives a new data set this filter with these very values. It needs no plugin.
void add_filter(const Id& creation_list, const Filter& filter);

}  // namespace braggart::hdf5
