#include "formats/hdf5/reader.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/fail.hpp"
#include "io/hdf5/driver.hpp"

namespace braggart::hdf5 {
namespace {

/// Links and virtual data sets could lead in a circle.
constexpr int most_steps = 8;

std::size_t pixels_in(std::span<const Run> runs) {
  return std::transform_reduce(runs.begin(), runs.end(), std::size_t{0}, std::plus(),
                               [](const Run& run) { return run.count; });
}

/// That many of the runs' pixels, after the first `skipped`.
std::vector<Run> some_of(std::span<const Run> runs, std::size_t skipped, std::size_t count) {
  std::vector<Run> part;
  for (const Run& run : runs) {
    const std::size_t before = std::min(skipped, run.count);
    const std::size_t taken = std::min(count, run.count - before);
    if (taken > 0) part.push_back({.first = run.first + before, .count = taken});
    skipped -= before;
    count -= taken;
  }
  return part;
}

std::vector<std::byte> gather(std::span<const std::byte> plane, std::span<const Run> runs,
                              std::size_t element_size) {
  std::vector<std::byte> bytes;
  bytes.reserve(pixels_in(runs) * element_size);
  for (const Run& run : runs) {
    const auto part = plane.subspan(run.first * element_size, run.count * element_size);
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return bytes;
}

void scatter(std::span<const std::byte> bytes, std::span<const Run> runs, std::size_t element_size,
             std::span<std::byte> plane) {
  for (const Run& run : runs) {
    std::memcpy(&plane[run.first * element_size], bytes.data(), run.count * element_size);
    bytes = bytes.subspan(run.count * element_size);
  }
}

void add_hole(std::span<const Run> runs, const Error& error, Holes& holes) {
  holes.runs.insert(holes.runs.end(), runs.begin(), runs.end());
  holes.cause = error.what();
}

/// The plane of a piece's source that has that many of the selected planes before it.
Plane plane_in(std::shared_ptr<const Planes> source, const Piece& piece, hsize_t ordinal) {
  std::optional<Index> index = piece.in_source->index_of(ordinal, source->extent());
  if (!index)
    fail("{}: the frame was never written: the data set ends before it", source->location().file);
  return {.planes = std::move(source), .index = std::move(*index)};
}

}  // namespace

template <class Function>
auto Reader::in_file(const std::string& file, const Function& function) const try {
  const Visit visit(file);
  return function();
} catch (const DeviceError&) {
  throw;
} catch (const Error& error) {
  if (file == home_) throw;
  fail("{}: {}", file, error.what());
}

std::shared_ptr<const Planes> Reader::open(const Location& location) const {
  return open_.get(location, [&] {
    // HDF5 would follow the links too, but not say which file is missing.
    Location target = location;
    for (int step = 0; step < most_steps; ++step) {
      const Node root(in_file(target.file, [&] { return open_file(target.file); }), "/");
      const Location next = in_file(target.file, [&] { return target_of(root, target.path); });
      if (next == target)
        return in_file(target.file, [&] { return std::make_shared<Planes>(root, target); });
      target = next;
    }
    fail("the links from {} lead in a circle", location.path);
  });
}

std::shared_ptr<const Planes> Reader::source_of(const Piece& piece, const Planes& in) const {
  return open({.file = file_named(piece.source.file, in.own_file()), .path = piece.source.path});
}

std::optional<Plane> Reader::find(const Location& location, const Index& index) const {
  Plane plane{.planes = open(location), .index = index};
  if (!std::ranges::equal(index, plane.planes->extent(), std::less()))
    in_file(plane.planes->location().file,
            [] { fail("the frame was never written: the data set ends before it"); });
  for (int step = 0; step < most_steps; ++step) {
    const std::optional<VirtualMap>& map = plane.planes->map();
    if (!map) return plane;
    const std::vector<Piece> pieces = map->pieces_of(plane.index);
    if (pieces.empty()) return std::nullopt;
    const Piece& piece = pieces.front();
    const Shape shape = plane.planes->shape();
    if (pieces.size() > 1 || !piece.in_virtual->is_whole(shape)) return plane;
    const std::shared_ptr<const Planes> source = source_of(piece, *plane.planes);
    if (source->shape() != shape || !piece.in_source->is_whole(shape)) return plane;
    plane = plane_in(source, piece, piece.ordinal);
  }
  fail("the virtual data set leads in a circle");
}

/// A piece has several parts where its source holds fewer pixels in each plane than it takes.
void Reader::add_parts(const Plane& plane, const Piece& piece, std::vector<Part>& parts) const {
  const std::shared_ptr<const Planes> source = source_of(piece, *plane.planes);
  const std::vector<Run> to = piece.in_virtual->runs(plane.planes->shape());
  const std::vector<Run> from =
      in_file(source->location().file, [&] { return piece.in_source->runs(source->shape()); });
  const std::size_t wanted = pixels_in(to);
  const std::size_t held = pixels_in(from);
  if (held == 0) fail("the virtual data set has an empty mapping");
  for (std::size_t done = 0, count = 0; done < wanted; done += count) {
    const hsize_t pixel = piece.ordinal * wanted + done;
    count = std::min<std::size_t>(wanted - done, held - pixel % held);
    parts.push_back({.source = plane_in(source, piece, pixel / held),
                     .from = some_of(from, pixel % held, count),
                     .to = some_of(to, done, count)});
  }
}

std::vector<Reader::Part> Reader::parts_of(const Plane& plane, int depth, Holes* holes) const {
  if (depth == most_steps) fail("the virtual data set leads in a circle");
  std::vector<Part> parts;
  const std::optional<VirtualMap>& map = plane.planes->map();
  for (const Piece& piece : map ? map->pieces_of(plane.index) : std::vector<Piece>()) {
    try {
      add_parts(plane, piece, parts);
    } catch (const Error& error) {
      if (holes == nullptr) throw;
      add_hole(piece.in_virtual->runs(plane.planes->shape()), error, *holes);
    }
  }
  if (parts.empty() && holes != nullptr && !holes->runs.empty()) fail("{}", holes->cause);
  if (parts.empty())
    fail("the frame was never written: {} maps no data file to it", plane.planes->location().path);
  // A plane that is cut into many parts, such as a module into its chips, is then read once.
  std::ranges::stable_sort(parts, {}, [](const Part& part) {
    return std::tie(part.source.planes->location(), part.source.index);
  });
  return parts;
}

// NOLINTNEXTLINE(misc-no-recursion): `most_steps` deep
void Reader::copy(const Plane& plane, std::span<std::byte> elements, Unwritten unwritten, int depth,
                  Holes* holes) const {
  const Planes& planes = *plane.planes;
  if (!planes.map()) {
    in_file(planes.location().file, [&] {
      if (unwritten == Unwritten::refuse) planes.demand_written(plane.index);
      planes.copy(plane.index, elements);
    });
    return;
  }
  planes.clear(elements);
  FrameBuffer room;
  std::span<std::byte> source_elements;
  Plane last;
  for (const auto& [source, from, to] : parts_of(plane, depth, holes)) {
    try {
      if (source.planes != last.planes || source.index != last.index) {
        last = {};
        source_elements = room.take(source.planes->plane_bytes());
        copy(source, source_elements, unwritten, depth + 1);
        last = source;
      }
    } catch (const Error& error) {
      if (holes == nullptr) throw;
      add_hole(to, error, *holes);
      continue;
    }
    std::vector<std::byte> bytes = gather(source_elements, from, source.planes->element().size);
    convert(bytes, source.planes->memory_type(), planes.memory_type());
    scatter(bytes, to, planes.element().size, elements);
  }
}

void Reader::copy(const Plane& plane, std::span<std::byte> elements, Unwritten unwritten) const {
  copy(plane, elements, unwritten, 0);
}

void Reader::copy(const Plane& plane, std::span<std::byte> elements, Holes& holes) const {
  copy(plane, elements, Unwritten::refuse, 0, &holes);
}

EncodedFrame Reader::read(const Plane& plane, double counts_per_photon, FrameBuffer& buffer) const {
  const Planes& planes = *plane.planes;
  const std::optional<EncodedFrame> packed = in_file(planes.location().file, [&] {
    return planes.read_packed(plane.index, counts_per_photon, buffer);
  });
  if (packed) return *packed;
  return read_elements(planes.shape(), planes.element(), counts_per_photon, buffer,
                       [&](std::span<std::byte> elements) { copy(plane, elements); });
}

// NOLINTBEGIN(misc-no-recursion): `most_steps` deep
bool Reader::has_arrived(const Plane& plane, int depth) const {
  if (plane.planes->map()) {
    return std::ranges::all_of(parts_of(plane, depth), [&](const Part& part) {
      return has_arrived(part.source, depth + 1);
    });
  }
  const Visit visit(plane.planes->location().file);
  plane.planes->demand_written(plane.index);
  return plane.planes->is_finished(plane.index);
}
// NOLINTEND(misc-no-recursion)

bool Reader::has_arrived(const Plane& plane) const try {
  return has_arrived(plane, 0);
} catch (const Error&) {
  return false;
}

}  // namespace braggart::hdf5
