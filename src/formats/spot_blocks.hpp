/// What the writers of spot tables share.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "analysis/spot_figures.hpp"
#include "braggart/sink.hpp"
#include "io/ordered_jobs.hpp"

namespace braggart {

using SpotLists = std::vector<std::shared_ptr<const SpotList>>;

/// Gathers lists into blocks that are worth a job.
class SpotBlocks {
 public:
  /// True once the block is full.
  bool add(const std::shared_ptr<const SpotList>& list) {
    constexpr std::size_t block_spots = 8192;
    constexpr std::size_t list_weight = 16;  // bounds the lists that a block keeps alive
    lists_.push_back(list);
    weight_ += list->spots.size() + list_weight;
    return weight_ >= block_spots;
  }

  SpotLists take() {
    weight_ = 0;
    return std::exchange(lists_, {});
  }

 private:
  SpotLists lists_;
  std::size_t weight_ = 0;
};

}  // namespace braggart
