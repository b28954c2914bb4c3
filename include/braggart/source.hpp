/// Sources of frames, and the files that braggart reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "braggart/frame.hpp"

namespace braggart {

/// A list of frames. Several threads may call its functions at once.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual FrameName name(std::size_t index) const = 0;

  /// Reads a frame's bytes into `buffer`, or throws an Error that gives the cause.
  virtual Frame read(std::size_t index, FrameBuffer& buffer) const = 0;

  /// What was odd about the list itself, such as a gap in the numbering.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

struct SourceOptions {
  std::int64_t first_image = 0;  ///< Frames with image numbers outside these two are left out.
  std::int64_t last_image = std::numeric_limits<std::int64_t>::max();
  bool verify = false;  ///< Check a CBF's Content-MD5, which costs more than finding the spots.
};

/// Opens files, folders and templates (`x_####.cbf`, `x_????.cbf`), in the order given.
std::unique_ptr<Source> open_source(std::span<const std::string> inputs,
                                    const SourceOptions& options = {});

/// Reads a mask from an image or a NumPy `.npy` file.
Mask read_mask(const std::filesystem::path& path);

}  // namespace braggart
