/// Which windows `dispersion_extended` has to test.
///
/// Only those rough pixels matter that lie in the block of a core pixel, in which every pixel is
/// rough or masked. A block of 5 x 5 or more crosses one row in every four, and leaves a run of
/// five there. So only these rows are tested in full, and the others only above and below such
/// runs.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "cpu/simd/band.hpp"
#include "spots/plan.hpp"

namespace braggart::cpu {

class Sieve {
 public:
  /// The rows go in groups, of which the last row is the one that is tested in full.
  static constexpr int group_rows = 4;
  static constexpr int groups = Band::height / group_rows;

  /// Goes to the top of a panel.
  void reset(int width, const Plan& plan) {
    is_used_ = plan.algorithm == Algorithm::dispersion_extended && plan.rule.erosion() >= reach;
    const std::size_t words = ceil_div(width, word_bits);
    for (std::vector<Word>* row : {&passing_, &middles_}) row->assign(words + 2, all);
    above_.assign(words, all);
    for (std::vector<Word>& row : wanted_) row.assign(words, all);
  }

  /// If not, every pixel is wanted.
  [[nodiscard]] bool is_used() const { return is_used_; }

  /// To be filled with the pixels of a group's last row that may be rough, or are not valid.
  [[nodiscard]] std::span<Word> passing() { return std::span(passing_).subspan(1, above_.size()); }

  /// Takes those for the next group, which is this one of its band.
  void add(int group) {
    for (std::size_t i = 1; i <= above_.size(); ++i) middles_[i] = ~spread(&passing_[i], all);
    for (std::size_t i = 0; i < above_.size(); ++i) {
      const Word runs = spread(&middles_[i + 1], 0);
      wanted_.at(group)[i] = above_[i] | runs;
      above_[i] = runs;
    }
  }

  /// The columns in which the rows of a group must be tested.
  [[nodiscard]] const Word* wanted(int group) const { return wanted_.at(group).data(); }

 private:
  static constexpr int reach = 2;
  static constexpr Word all = ~Word{0};

  /// The bits of a word that are within reach of a set one, after all are flipped by `flip`.
  static Word spread(const Word* word, Word flip) {
    const Word left = word[-1] ^ flip;
    const Word own = word[0] ^ flip;
    const Word right = word[1] ^ flip;
    Word near = own;
    for (int step = 1; step <= reach; ++step)
      near |= own << step | left >> (word_bits - step) | own >> step | right << (word_bits - step);
    return near;
  }

  bool is_used_ = false;
  // These two have a further word at each end, for what lies outside the panel.
  std::vector<Word> passing_;
  std::vector<Word> middles_;  ///< The middle pixels of runs of five.
  std::vector<Word> above_;    ///< The runs of the last group.
  std::array<std::vector<Word>, groups> wanted_;
};

}  // namespace braggart::cpu
