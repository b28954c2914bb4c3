/// Where the pixels of a frame go in a picture that shows its panels as they lie in the laboratory.
#pragma once

#include <vector>

#include "braggart/detector.hpp"
#include "report/picture/picture.hpp"

namespace braggart {

/// The view is from the sample, with the laboratory's y upwards. A frame of one panel stays as it
/// is stored, unless a `.geom` turns it. So do panels without a place, or that curve round the
/// sample.
class Assembly {
 public:
  explicit Assembly(const Detector& detector);

  [[nodiscard]] Shape shape() const { return shape_; }

  /// From a panel's own pixels to those of the picture.
  [[nodiscard]] Vec2 place(std::size_t panel, Vec2 position) const {
    const auto& [area, corner, across, down] = panels_[panel];
    return {.x = corner.x + position.x * across.x + position.y * down.x,
            .y = corner.y + position.x * across.y + position.y * down.y};
  }

  /// Likewise from the pixels of the whole frame.
  [[nodiscard]] Vec2 place_in_frame(Vec2 position) const;

  /// The pixels of the picture that a part of a panel reaches.
  [[nodiscard]] Rect bounds(std::size_t panel, const Rect& part) const;

  /// Takes a picture of the frame as it is stored, without binning.
  [[nodiscard]] Picture assemble(Picture stored) const;

 private:
  struct PanelPlace {
    Rect area;
    Vec2 corner;
    Vec2 across{.x = 1};
    Vec2 down{.y = 1};
  };

  bool project(const Detector& detector);
  void paint(std::size_t panel, const Picture& stored, Picture& picture) const;

  Shape shape_;
  std::vector<PanelPlace> panels_;
  bool is_as_stored_ = true;
};

}  // namespace braggart
