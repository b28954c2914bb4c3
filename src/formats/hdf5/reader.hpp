/// Reads planes from wherever links and virtual data sets lead.
#pragma once

#include <memory>

#include "base/recent.hpp"
#include "formats/hdf5/planes.hpp"

namespace braggart::hdf5 {

/// One plane of a data set.
struct Plane {
  std::shared_ptr<const Planes> planes;
  Index index;
};

/// What becomes of a stored plane, or a part of one, that was never written.
enum class Unwritten : std::uint8_t { refuse, fill };

/// The pixels of a virtual plane whose sources cannot be read.
struct Holes {
  std::vector<Run> runs;
  std::string cause;  ///< Of the last.
};

/// Several threads may use one. Messages name any file but `home`.
class Reader {
 public:
  explicit Reader(std::string home) : home_(std::move(home)) {}

  [[nodiscard]] std::shared_ptr<const Planes> open(const Location& location) const;

  /// The stored plane that this one stands for. A virtual plane that is put together from parts
  /// stands for itself. There is none if a virtual data set maps nothing to it.
  [[nodiscard]] std::optional<Plane> find(const Location& location, const Index& index) const;

  /// The elements of a plane that find() gave.
  void copy(const Plane& plane, std::span<std::byte> elements,
            Unwritten unwritten = Unwritten::refuse) const;

  /// Likewise, but a part of a virtual plane that cannot be read costs only itself.
  void copy(const Plane& plane, std::span<std::byte> elements, Holes& holes) const;

  /// Hands bitshuffle-LZ4 on as it is, and unpacks anything else.
  EncodedFrame read(const Plane& plane, double counts_per_photon, FrameBuffer& buffer) const;

  /// Whether every part of the plane is there, and its writer has finished with it.
  [[nodiscard]] bool has_arrived(const Plane& plane) const;

 private:
  /// Pixels that a virtual plane takes from another plane. Those of the two lists pair up in order.
  struct Part {
    Plane source;
    std::vector<Run> from;
    std::vector<Run> to;
  };

  [[nodiscard]] std::shared_ptr<const Planes> source_of(const Piece& piece, const Planes& in) const;
  [[nodiscard]] std::vector<Part> parts_of(const Plane& plane, int depth,
                                           Holes* holes = nullptr) const;
  void add_parts(const Plane& plane, const Piece& piece, std::vector<Part>& parts) const;
  void copy(const Plane& plane, std::span<std::byte> elements, Unwritten unwritten, int depth,
            Holes* holes = nullptr) const;
  [[nodiscard]] bool has_arrived(const Plane& plane, int depth) const;

  template <class Function>
  auto in_file(const std::string& file, const Function& function) const;

  std::string home_;
  mutable Recent<Location, Planes> open_{40};
};

}  // namespace braggart::hdf5
