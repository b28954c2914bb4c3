/// \file
/// Files that are still being written.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "braggart/source.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// How long to wait for files, and for how many.
struct FollowOptions {
  double timeout = 30;  ///< The seconds to wait for a frame, or for the rest of one.
  /// The number of frames to wait for, if the files do not say.
  std::optional<std::size_t> frames;
  /// Once this is true, the wait for the rest of a frame ends.
  const std::atomic<bool>* stop = nullptr;
  /// The number of frames to pass over at the start of the input.
  std::size_t skipped_frames = 0;
  /// Whether the files after a late one are held back. If not, only the first frame keeps its
  /// place.
  bool in_order = true;
};

/// Opens a live source of the frames of one file, folder or template, which need not exist yet. It
/// ends after the last frame that is expected, or else at the timeout. Its size() counts both the
/// frames that have come and those that are known to be due. Frames go by their numbers, and one
/// that does not come in time is a frame that cannot be read.
std::unique_ptr<Source> follow_source(const std::string& input, const SourceOptions& options = {},
                                      const FollowOptions& follow = {});

}  // namespace braggart
#pragma GCC visibility pop
