#include "read/hdf5_reader.hpp"

#include "core/fail.hpp"
#include "hdf5/driver.hpp"

namespace braggart::hdf5 {
namespace {

/// Links and virtual data sets could lead in a circle.
constexpr int most_steps = 8;

}  // namespace

template <class Function>
auto Reader::in_file(const std::string& file, const Function& function) const try {
  return function();
} catch (const DeviceError&) {
  throw;
} catch (const Error& error) {
  if (file == home_) throw;
  fail("{}: {}", file, error.what());
}

std::shared_ptr<const Planes> Reader::open(const Location& location) const {
  prepare_thread();
  return open_.get(location, [&] {
    // HDF5 would follow the links too, but not say which file is missing.
    Location target = location;
    for (int step = 0; step < most_steps; ++step) {
      const Node root(in_file(target.file, [&] { return open_file(target.file); }), "/");
      const Location next = target_of(root, target.path);
      if (next == target)
        return in_file(target.file, [&] { return std::make_shared<Planes>(root, target); });
      target = next;
    }
    fail("the links from {} lead in a circle", location.path);
  });
}

Reader::Plane Reader::source_of(const Piece& piece, const Planes& in) const {
  const auto planes =
      open({.file = file_named(piece.source.file, in.own_file()), .path = piece.source.path});
  if (planes->extent().empty() && piece.ordinal > 0)
    fail("{}: the virtual data set changes the shape of this data, which cannot be read",
         planes->location().file);
  const std::optional<Index> index = piece.in_source->index_of(piece.ordinal, planes->extent());
  if (!index)
    fail("{}: the frame was never written: the data set ends before it", planes->location().file);
  return {.planes = planes, .index = *index};
}

/// The stored plane that a virtual one stands for. One that is put together from parts stays
/// virtual, once they have proved to be there.
// NOLINTNEXTLINE(misc-no-recursion): `most_steps` deep
Reader::Plane Reader::resolve(Plane plane, int depth, std::vector<std::size_t>& chunk_sizes) const {
  const Planes& planes = *plane.planes;
  const std::optional<VirtualMap>& map = planes.map();
  if (!map) {
    chunk_sizes.push_back(planes.unpacked_bytes());
    return plane;
  }
  if (depth == most_steps) fail("the virtual data set leads in a circle");
  const std::vector<Piece> pieces = map->pieces_of(plane.index);
  if (pieces.empty())
    fail("the frame was never written: {} maps no data file to it", planes.location().path);
  for (const Piece& piece : pieces) {
    Plane source = resolve(source_of(piece, planes), depth + 1, chunk_sizes);
    const Shape shape = source.planes->shape();
    if (pieces.size() == 1 && piece.in_virtual->is_whole(planes.shape()) &&
        piece.in_source->is_whole(shape) && shape == planes.shape())
      return source;
    in_file(source.planes->location().file, [&] { source.planes->demand_written(source.index); });
  }
  return plane;
}

Reader::Result Reader::read(const Location& location, const Index& index,
                            FrameBuffer& buffer) const {
  const std::shared_ptr<const Planes> planes = open(location);
  if (!std::ranges::equal(index, planes->extent(), std::less()))
    in_file(planes->location().file,
            [] { fail("the frame was never written: the data set ends before it"); });
  std::vector<std::size_t> chunk_sizes;
  const Plane plane = resolve({.planes = planes, .index = index}, 0, chunk_sizes);
  const ChunkSizes expected(std::move(chunk_sizes));
  const EncodedFrame data = in_file(plane.planes->location().file, [&] {
    return plane.planes->read(plane.index, counts_per_photon_, buffer);
  });
  return {.data = data, .planes = plane.planes, .index = plane.index};
}

bool Reader::is_written(const Location& location, const Index& index) const try {
  const std::shared_ptr<const Planes> planes = open(location);
  Index place = index;
  place.resize(planes->extent().size());
  if (!std::ranges::equal(place, planes->extent(), std::less())) return false;
  std::vector<std::size_t> chunk_sizes;
  const Plane plane = resolve({.planes = planes, .index = place}, 0, chunk_sizes);
  if (!plane.planes->map()) plane.planes->demand_written(plane.index);
  return true;
} catch (const Error&) {
  return false;
}

EncodedFrame Reader::read_or_fill(const Location& location, const Index& index,
                                  FrameBuffer& buffer) const {
  const std::shared_ptr<const Planes> planes = open(location);
  if (planes->map() || !std::ranges::equal(index, planes->extent(), std::less()))
    return read(location, index, buffer).data;
  const ChunkSizes expected({planes->unpacked_bytes()});
  return planes->read_by_library(index, counts_per_photon_, buffer);
}

}  // namespace braggart::hdf5
