/// Drawing marks and labels on a picture. What lies outside it is left out.
#pragma once

#include <string_view>

#include "braggart/detector.hpp"
#include "report/picture/picture.hpp"

namespace braggart {

struct Pen {
  Picture& picture;
  Ink ink;
  int width;  ///< Of a line, in the picture's pixels.

  /// The outline lies within the rectangle.
  void outline(const Rect& box) const;

  void line(Vec2 from, Vec2 to) const;

  /// Writes digits, points and the capitals A, C, I, L, S and W, from this upper left corner.
  void write(std::string_view text, int left, int top) const;

  /// The size of what write() would draw.
  [[nodiscard]] Shape size_of_text(std::string_view text) const;
};

}  // namespace braggart
