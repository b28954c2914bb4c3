/// The exact rules, applied to the pixels of a panel that a bitmap picks.
#pragma once

#include "core/dispersion.hpp"
#include "core/image.hpp"

namespace braggart::cpu {

struct Trial {
  Question question = Question::strong;
  BitmapView tested;
  BitmapView valid;
  BitmapTarget passed;  ///< Bits are set here, and never cleared.
};

void judge(const AnyImageView& frame, const Rect& panel, const DispersionRule& rule,
           const Trial& trial);

}  // namespace braggart::cpu
