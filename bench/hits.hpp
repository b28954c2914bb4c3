/// The speed of clustering hits.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "braggart/execution.hpp"
#include "support/hits.hpp"

namespace braggart::bench {

/// `folder` holds lanl_tantalum.tpx3.
void time_hits(const std::filesystem::path& folder, const Execution& execution);

/// Seconds a call for labels and tables by module, with the hits on the device, on as many streams.
/// Only in a build with CUDA.
double time_on_device(const test::Hits& hits, std::uint32_t events, int streams);

/// Keeps memory where a GPU can read it directly, while `work` runs. Likewise.
void with_pinned(std::span<std::uint64_t> words, const std::function<void()>& work);

/// A tracker's hits as CMS holds them.
struct Digis {
  explicit Digis(const test::Hits& hits) {
    for (const Hit& hit : hits) {
      event.push_back(hit.event);
      modules.push_back(hit.module);
      x.push_back(hit.x);
      y.push_back(hit.y);
    }
  }
  std::vector<std::uint16_t> event, modules, x, y;
};

}  // namespace braggart::bench
