/// What NeXus adds to HDF5: classes, units and chains of transformations.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "braggart/detector.hpp"
#include "hdf5/node.hpp"

namespace braggart::nexus {

using hdf5::Node;

/// In the order of their names.
std::vector<Node> children_of_class(const Node& group, std::string_view nx_class);

/// The child with the usual name, else the first of the class.
Node child(const Node& group, const std::string& usual_name, std::string_view nx_class);

enum class Quantity : std::uint8_t { length, wavelength, angle };

/// In mm, Angstrom or degrees. Without `units` they are taken as m, Angstrom or degrees. Throws for
/// a unit that is not known.
std::vector<double> values(const Node& field, Quantity quantity);

/// The first of those, if it is finite.
std::optional<double> value(const Node& field, Quantity quantity);

/// Vectors are in the frame of DIALS.
struct Transformation {
  Node field;
  bool is_rotation = false;
  std::vector<double> values;  ///< At least one; mm or degrees.
  Vec3 vector;
  Vec3 offset;

  explicit Transformation(Node node);

  /// By the first of the values.
  [[nodiscard]] Vec3 turn(Vec3 direction) const;
  [[nodiscard]] Vec3 move(Vec3 point) const;
};

/// What a field or a group depends on, innermost first. Throws if the chain is broken.
std::vector<Transformation> chain_from(const Node& dependent);

}  // namespace braggart::nexus
