#include "formats/edf/dummy.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace braggart::edf {
namespace {

template <class Number>
constexpr Number marker() {
  using Limits = std::numeric_limits<Number>;
  if (Limits::has_quiet_NaN) return Limits::quiet_NaN();
  return Limits::is_signed ? Limits::lowest() : Limits::max();
}

template <class Number>
void mark(std::span<std::byte> elements, bool big_endian, Dummy dummy) {
  using Marked = std::conditional_t<sizeof(Number) == 8, double, Number>;
  for (std::size_t first = 0; first < elements.size(); first += sizeof(Number)) {
    const std::span<std::byte> element = elements.subspan(first, sizeof(Number));
    if (big_endian) std::ranges::reverse(element);
    Number number{};
    std::memcpy(&number, element.data(), sizeof(Number));
    const bool is_dummy = std::abs(static_cast<double>(number) - dummy.value) <= dummy.tolerance;
    const Marked marked = is_dummy ? marker<Marked>() : static_cast<Marked>(number);
    std::memcpy(element.data(), &marked, sizeof(Number));
  }
}

template <class Signed>
auto marker_of_integers(ElementType::Kind kind) {
  return kind == ElementType::Kind::signed_integer ? mark<Signed>
                                                   : mark<std::make_unsigned_t<Signed>>;
}

auto marker_for(ElementType stored) {
  if (stored.kind == ElementType::Kind::floating)
    return stored.size == 4 ? mark<float> : mark<double>;
  if (stored.size == 1) return marker_of_integers<std::int8_t>(stored.kind);
  if (stored.size == 2) return marker_of_integers<std::int16_t>(stored.kind);
  if (stored.size == 4) return marker_of_integers<std::int32_t>(stored.kind);
  return marker_of_integers<std::int64_t>(stored.kind);
}

}  // namespace

std::optional<Dummy> dummy_of(const Header& header, std::vector<std::string>& warnings) {
  constexpr double usual_tolerance = 0.1;
  const Dummy dummy{
      .value = header.number("Dummy", "", warnings).value_or(0),
      .tolerance = std::abs(header.number("DDummy", "", warnings).value_or(usual_tolerance))};
  return std::abs(dummy.value) > dummy.tolerance ? std::optional(dummy) : std::nullopt;
}

ElementType marked_type(ElementType stored) {
  return {.kind = stored.size == 8 ? ElementType::Kind::floating : stored.kind,
          .size = stored.size};
}

void mark_dummies(std::span<std::byte> elements, ElementType stored, Dummy dummy) {
  marker_for(stored)(elements, stored.big_endian, dummy);
}

}  // namespace braggart::edf
