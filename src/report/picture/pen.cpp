#include "report/picture/pen.hpp"

#include <array>
#include <cmath>

namespace braggart {
namespace {

constexpr Shape glyph{.width = 3, .height = 5};
constexpr std::string_view glyph_names = "0123456789.ACILSW";

/// Each octal digit is a row of three dots, from the top down.
constexpr std::array<int, glyph_names.size()> glyphs{075557, 026227, 071747, 071717, 055711, 074717,
                                                     074757, 071111, 075757, 075717, 000002, 025755,
                                                     034443, 072227, 044447, 034216, 055775};

/// A dot of a letter is twice as wide as a line, so that it can be read.
int dot_size(const Pen& pen) { return 2 * pen.width; }

}  // namespace

void Pen::outline(const Rect& box) const {
  const auto [x0, y0, x1, y1] = box;
  for (const Rect side : {Rect{x0, y0, x1, y0 + width}, Rect{x0, y1 - width, x1, y1},
                          Rect{x0, y0, x0 + width, y1}, Rect{x1 - width, y0, x1, y1}})
    picture.fill(side, ink);
}

void Pen::line(Vec2 from, Vec2 to) const {
  const int steps = 1 + static_cast<int>(std::hypot(to.x - from.x, to.y - from.y));
  for (int step = 0; step <= steps; ++step) {
    const double share = 1.0 * step / steps;
    const auto x = static_cast<int>(std::floor(std::lerp(from.x, to.x, share) - (width - 1) / 2.0));
    const auto y = static_cast<int>(std::floor(std::lerp(from.y, to.y, share) - (width - 1) / 2.0));
    picture.fill({x, y, x + width, y + width}, ink);
  }
}

void Pen::write(std::string_view text, int left, int top) const {
  const int dot = dot_size(*this);
  for (const char letter : text) {
    const std::size_t place = glyph_names.find(letter);
    const int dots = place == std::string_view::npos ? 0 : glyphs.at(place);
    for (int i = 0; i < glyph.width * glyph.height; ++i) {
      const int x = left + i % glyph.width * dot;
      const int y = top + i / glyph.width * dot;
      if ((dots >> (glyph.width * glyph.height - 1 - i) & 1) != 0)
        picture.fill({x, y, x + dot, y + dot}, ink);
    }
    left += (glyph.width + 1) * dot;
  }
}

Shape Pen::size_of_text(std::string_view text) const {
  return {static_cast<int>(text.size()) * (glyph.width + 1) * dot_size(*this),
          glyph.height * dot_size(*this)};
}

}  // namespace braggart
