#include "read/nexus.hpp"

#include <filesystem>
#include <map>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/vector.hpp"

namespace braggart::nexus {
namespace {

double factor_of(const Node& units, Quantity quantity) {
  static const std::map<std::string, double> in_mm{
      {"m", 1e3},           {"meter", 1e3},   {"metre", 1e3},
      {"cm", 10},           {"mm", 1},        {"millimeter", 1},
      {"millimetre", 1},    {"um", 1e-3},     {"µm", 1e-3},
      {"μm", 1e-3},         {"micron", 1e-3}, {"micrometer", 1e-3},
      {"micrometre", 1e-3}, {"nm", 1e-6},     {"angstrom", 1e-7},
      {"a", 1e-7},          {"Å", 1e-7},      {"pm", 1e-9}};
  static const std::map<std::string, double> in_degrees{
      {"deg", 1}, {"degree", 1}, {"rad", 1 / radians(1)}, {"radian", 1 / radians(1)}};
  std::string name = lower_case(units.text());
  if (name.empty()) return quantity == Quantity::length ? 1e3 : 1;
  if (name.ends_with('s')) name.pop_back();
  const std::map<std::string, double>& known = quantity == Quantity::angle ? in_degrees : in_mm;
  if (!known.contains(name))
    fail("{} is '{}', which is not understood", units.path(), excerpt(units.text()));
  return known.at(name) / (quantity == Quantity::wavelength ? in_mm.at("angstrom") : 1);
}

/// NeXus has the beam along +z, so x and z change sign.
std::optional<Vec3> vector_in(const Node& attribute) {
  if (!attribute) return std::nullopt;
  const std::vector<double> parts = attribute.numbers();
  if (parts.size() != 3 || !std::isfinite(parts[0] + parts[1] + parts[2]))
    fail("{} is not a vector", attribute.path());
  return Vec3{.x = -parts[0], .y = parts[1], .z = -parts[2]};
}

}  // namespace

std::vector<Node> children_of_class(const Node& group, std::string_view nx_class) {
  std::vector<Node> children;
  for (const std::string& name : group.names()) {
    if (Node node = group.at(name); node.attribute("NX_class").text() == nx_class)
      children.push_back(std::move(node));
  }
  return children;
}

Node child(const Node& group, const std::string& usual_name, std::string_view nx_class) {
  if (Node usual = group.at(usual_name)) return usual;
  const std::vector<Node> children = children_of_class(group, nx_class);
  return children.empty() ? Node() : children.front();
}

std::vector<double> values(const Node& field, Quantity quantity) {
  std::vector<double> numbers = field.numbers();
  const double factor = numbers.empty() ? 1 : factor_of(field.attribute("units"), quantity);
  for (double& number : numbers) number *= factor;
  return numbers;
}

std::optional<double> value(const Node& field, Quantity quantity) {
  const std::vector<double> all = values(field, quantity);
  return all.empty() || !std::isfinite(all.front()) ? std::nullopt : std::optional(all.front());
}

Transformation::Transformation(Node node)
    : field(std::move(node)),
      is_rotation(lower_case(field.attribute("transformation_type").text()) == "rotation"),
      values(nexus::values(field, is_rotation ? Quantity::angle : Quantity::length)),
      vector(vector_in(field.attribute("vector")).value_or(Vec3())),
      offset(vector_in(field.attribute("offset")).value_or(Vec3())) {
  if (values.empty() || !std::isfinite(values.front())) fail("{} has no value", field.path());
  if (length(vector) == 0 && values.front() != 0) fail("{} has no vector", field.path());
  const Node own_units = field.attribute("offset_units");
  offset =
      factor_of(own_units || is_rotation ? own_units : field.attribute("units"), Quantity::length) *
      offset;
}

Vec3 Transformation::turn(Vec3 direction) const {
  return is_rotation && values.front() != 0
             ? rotate(direction, unit(vector), radians(values.front()))
             : direction;
}

Vec3 Transformation::move(Vec3 point) const {
  return (is_rotation ? turn(point) : point + values.front() * vector) + offset;
}

std::vector<Transformation> chain_from(const Node& dependent) {
  constexpr std::size_t longest = 100;
  std::vector<Transformation> chain;
  for (Node from = dependent;; from = chain.back().field) {
    const std::string next =
        (from.is_data_set() ? from.attribute("depends_on") : from.at("depends_on")).text();
    if (next.empty() || next == ".") return chain;
    const std::filesystem::path here = from.path();
    const Node link =
        dependent.at(((from.is_data_set() ? here.parent_path() : here) / next).lexically_normal());
    if (!link) fail("{} depends on {}, which is not there", from.path(), excerpt(next));
    if (chain.size() == longest) fail("what {} depends on leads in a circle", dependent.path());
    chain.emplace_back(link);
  }
}

}  // namespace braggart::nexus
