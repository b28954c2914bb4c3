/// How the frames' figures go through a run, in room that does not grow with it.
#pragma once

#include <limits>
#include <map>

#include "braggart/record.hpp"
#include "report/json.hpp"

namespace braggart::report {

struct Tally {
  double count = 0;
  double sum = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void add(double value) { merge({.count = 1, .sum = value, .least = value, .most = value}); }
  void merge(const Tally& other);
  [[nodiscard]] double mean() const { return sum / count; }
};

struct Figures {
  Tally spots;
  Tally hits;
  Tally indexed;  ///< 1 or 0 for each hit among the stills of a run that indexes.
  Tally resolution;
  Tally ice;   ///< The scores,
  Tally iced;  ///< and 1 or 0 for the verdict on each of their frames.

  void merge(const Figures& other);
};

class Trends {
 public:
  void add(const FrameRecord& record);

  [[nodiscard]] Figures total() const;
  [[nodiscard]] std::int64_t median_spots() const;

  /// Whether most frames are of sweeps, and those are of more than one frame.
  [[nodiscard]] bool is_rotation() const;

  /// For each stretch of frames, every figure has its least, mean and most or null, and `images`
  /// and `angles` have those of its first frame. `boundaries` are the frames that start a sweep
  /// after another.
  [[nodiscard]] Json json() const;

 private:
  void double_stretch();
  void note_rotation(const FrameRecord& record);

  std::size_t stretch_ = 1;  ///< Frames.
  std::vector<Figures> stretches_;
  std::vector<std::int64_t> images_;
  std::vector<std::optional<double>> angles_;  ///< Nothing for a still.
  std::vector<std::size_t> boundaries_;
  std::size_t turning_frames_ = 0;
  std::size_t sweeps_ = 0;  ///< Of the frames that turn.
  std::optional<std::size_t> sweep_;
  std::map<std::int64_t, std::size_t> frames_by_spots_;
};

}  // namespace braggart::report
