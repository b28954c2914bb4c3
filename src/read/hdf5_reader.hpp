/// Reads planes from wherever links and virtual data sets lead.
#pragma once

#include <memory>

#include "read/hdf5_planes.hpp"
#include "read/recent.hpp"

namespace braggart::hdf5 {

/// Several threads may use one. Messages name any file but `home`.
class Reader {
 public:
  Reader(std::string home, double counts_per_photon)
      : home_(std::move(home)), counts_per_photon_(counts_per_photon) {}

  [[nodiscard]] std::shared_ptr<const Planes> open(const Location& location) const;

  struct Result {
    EncodedFrame data;
    std::shared_ptr<const Planes> planes;  ///< Where it was found.
    Index index;
  };

  /// Throws for a plane that was never written, where HDF5 would give the fill value.
  Result read(const Location& location, const Index& index, FrameBuffer& buffer) const;

  /// Whether read() would find something written.
  [[nodiscard]] bool is_written(const Location& location, const Index& index) const;

  /// For a mask, of which a writer may leave the empty parts to the fill value.
  EncodedFrame read_or_fill(const Location& location, const Index& index,
                            FrameBuffer& buffer) const;

 private:
  struct Plane {
    std::shared_ptr<const Planes> planes;
    Index index;
  };

  [[nodiscard]] Plane source_of(const Piece& piece, const Planes& in) const;
  [[nodiscard]] Plane resolve(Plane plane, int depth, std::vector<std::size_t>& chunk_sizes) const;

  template <class Function>
  auto in_file(const std::string& file, const Function& function) const;

  std::string home_;
  double counts_per_photon_;
  mutable Recent<Location, Planes> open_{40};
};

}  // namespace braggart::hdf5
