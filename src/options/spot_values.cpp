#include "options/spot_values.hpp"

#include <cmath>

namespace braggart::options {
namespace {

/// `read` makes a shape of the text of one option.
template <class Shape, class Read, class ToJson, class Check>
Value shape_list(std::vector<Shape>& shapes, std::string_view python_type, Read read,
                 ToJson to_json, Check check) {
  const auto json = [&shapes, to_json] {
    Json list = Json::array();
    for (const Shape& shape : shapes) list.push_back(to_json(shape));
    return list;
  };
  return {.kind = Kind::numbers,
          .python_type = fmt::format("Sequence[{}]", python_type),
          .read = [&shapes, read](std::string_view text) { shapes.push_back(read(text)); },
          .json = json,
          .check = [&shapes, check] { std::ranges::for_each(shapes, check); },
          .most_words = any_number_of_words,
          .repeats = true};
}

void check_point(Vec2 point) {
  for (const double at : {point.x, point.y}) any_sign.check(at);
}

}  // namespace

Value kernel_radii(Radius& radius) {
  const auto read = [&radius](std::string_view text) {
    const std::vector radii = read_numbers<int>(text, 1, 2);
    radius = {.x = radii.back(), .y = radii.front()};
  };
  const auto check = [&radius] {
    for (const int part : {radius.x, radius.y})
      Range{.low = 1, .high = max_kernel_radius}.check(part);
  };
  return {.kind = Kind::numbers,
          .python_type = "int | tuple[int, int]",
          .read = read,
          .json = [&radius] { return Json{radius.y, radius.x}; },
          .check = check,
          .most_words = 2};
}

Json ends_of(const TrustedRange& range) {
  const auto end = [](std::int64_t whole, double more) {
    return more == 0 ? Json(whole) : Json(static_cast<double>(whole) + more);
  };
  return {end(range.low, -range.below), end(range.high, range.above)};
}

Value value_range(std::optional<TrustedRange>& range) {
  const auto read = [&range](std::string_view text) {
    const std::vector ends = read_numbers<double>(text, 2, 2);
    for (const double end : ends) Range().check(end);
    range = trusted_range_between(ends[0], ends[1]);
  };
  const auto check = [&range] {
    if (range && ends_of(*range)[0] > ends_of(*range)[1])
      fail<SettingError>("must go from low to high, not {} {}", ends_of(*range)[0].dump(),
                         ends_of(*range)[1].dump());
  };
  return {.kind = Kind::numbers,
          .python_type = "Pair",
          .read = read,
          .json = [&range] { return range ? ends_of(*range) : Json(); },
          .check = check,
          .most_words = 2};
}

Value circles(std::vector<Circle>& shapes) {
  const auto read = [](std::string_view text) {
    const std::vector numbers = read_numbers<double>(text, 3, 3);
    return Circle{.centre = {.x = numbers[0], .y = numbers[1]}, .radius = numbers[2]};
  };
  const auto json = [](const Circle& circle) {
    return Json{circle.centre.x, circle.centre.y, circle.radius};
  };
  const auto check = [](const Circle& circle) {
    check_point(circle.centre);
    if (std::isnan(circle.radius) || circle.radius < positive.low || circle.radius > positive.high)
      fail<SettingError>("needs a radius from {} to {}, not {}", positive.low, positive.high,
                         circle.radius);
  };
  return shape_list(shapes, "tuple[float, float, float]", read, json, check);
}

Value rectangles(std::vector<Rect>& shapes) {
  const auto read = [](std::string_view text) {
    const std::vector edges = read_numbers<int>(text, 4, 4);
    return Rect{.x0 = edges[0], .y0 = edges[2], .x1 = edges[1], .y1 = edges[3]};
  };
  const auto json = [](const Rect& area) { return Json{area.x0, area.x1, area.y0, area.y1}; };
  const auto check = [](const Rect& area) {
    const auto [x0, y0, x1, y1] = area;
    for (const int edge : {x0, y0, x1, y1}) any_sign.check(edge);
    if (x0 >= x1 || y0 >= y1)
      fail<SettingError>("is X0 X1 Y0 Y1 with X0 < X1 and Y0 < Y1, not {} {} {} {}", x0, x1, y0,
                         y1);
  };
  return shape_list(shapes, "tuple[int, int, int, int]", read, json, check);
}

Value polygons(std::vector<Polygon>& shapes) {
  const auto read = [](std::string_view text) {
    const std::vector numbers = read_numbers<double>(text, 0, SIZE_MAX);
    if (numbers.size() % 2 != 0) fail<SettingError>("takes two numbers for each corner");
    Polygon corners;
    for (std::size_t i = 0; i < numbers.size(); i += 2)
      corners.push_back({.x = numbers[i], .y = numbers[i + 1]});
    return corners;
  };
  const auto check = [](const Polygon& corners) {
    if (corners.size() < 3) fail<SettingError>("needs 3 corners or more, not {}", corners.size());
    std::ranges::for_each(corners, check_point);
  };
  return shape_list(
      shapes, "Sequence[Pair]", read, [](const Polygon& corners) { return Json(corners); }, check);
}

Value image_range(SourceOptions& source) {
  const auto check = [&source] {
    if (source.first_image > source.last_image)
      fail<SettingError>("must go from low to high, not {}:{}", source.first_image,
                         source.last_image);
  };
  return {.python_type = "tuple[int, int]",
          .read =
              [&source](std::string_view text) {
                read_range(text, source.first_image, source.last_image, "1:100");
              },
          .check = check};
}

Value grid_step(std::optional<Vec3>& step) {
  const auto read = [&step](std::string_view text) {
    std::string plain = lower_case(text);
    for (const char* unit : {"um", "µm", "μm"}) plain = replaced(plain, unit, "");
    std::vector sides = read_numbers<double>(replaced(replaced(plain, "×", ","), "x", ","), 1, 3);
    for (const double side : sides) positive.check(side);
    sides.resize(3, double{sides.back()});
    step = {.x = sides[0], .y = sides[1], .z = sides[2]};
  };
  return {.kind = Kind::numbers,
          .python_type = "float | Sequence[float]",
          .read = read,
          .most_words = 3};
}

Value grid_sides(Grid& grid, bool& is_given) {
  const auto read = [&grid, &is_given](std::string_view text) {
    const std::string plain = replaced(lower_case(text), "×", "x");
    std::vector<int> sides;
    for (const std::string_view word : split(plain, "x, "))
      sides.push_back(to_number<int>(word).value_or(0));
    if (sides.size() < 2 || sides.size() > 3 || std::ranges::min(sides) < 1)
      fail<SettingError>("is like 20x15, or 20x15x10 for two scans, and '{}' does not fit that",
                         text);
    sides.resize(3);
    std::tie(grid.nx, grid.ny, grid.nz) = std::tie(sides[0], sides[1], sides[2]);
    is_given = true;
  };
  return {.python_type = "tuple[int, int] | tuple[int, int, int]",
          .read = read,
          .most_words = any_number_of_words};
}

}  // namespace braggart::options
