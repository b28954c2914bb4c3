/// The JSON file in which the SLS receiver describes an acquisition.
#pragma once

#include <cstdint>
#include <string_view>

#include "braggart/image.hpp"

namespace braggart::sls {

inline constexpr Shape module_shape{.width = 1024, .height = 512};
inline constexpr int rows_per_packet = 4;

struct Master {
  Shape frame;
  Shape port;              ///< The pixels that one UDP port sends: a module, or half of one.
  int packets_sent = 0;    ///< By each port for each frame. Fewer rows than all may be read out.
  std::size_t frames = 0;  ///< That the receiver has written.

  [[nodiscard]] std::size_t columns() const { return frame.width / port.width; }
  [[nodiscard]] std::size_t rows() const { return frame.height / port.height; }
};

/// Throws unless it describes whole frames of a Jungfrau.
Master parse_master(std::string_view text);

}  // namespace braggart::sls
