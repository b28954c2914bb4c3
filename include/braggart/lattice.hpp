/// \file
/// Crystal lattices, and what decides how spots are indexed. Lengths are in Angstrom and angles in
/// degrees. Vectors are in the laboratory frame of DIALS.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "braggart/detector.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// The edges and angles of a unit cell.
struct UnitCell {
  double a = 0;       ///< The length of the first edge.
  double b = 0;       ///< The length of the second edge.
  double c = 0;       ///< The length of the third edge.
  double alpha = 90;  ///< The angle between b and c.
  double beta = 90;   ///< The angle between a and c.
  double gamma = 90;  ///< The angle between a and b.
  bool operator==(const UnitCell&) const = default;
};

/// The nine elements of a 3 x 3 matrix, row by row.
using Matrix3 = std::array<double, 9>;

/// The matrix that changes nothing.
inline constexpr Matrix3 identity_matrix{1, 0, 0, 0, 1, 0, 0, 0, 1};

/// What decides how spots are indexed.
struct IndexSettings {
  std::optional<UnitCell> cell;  ///< The known cell. Without it, the cell is found from the spots.
  /// The space group's symbol or number. If it is empty, the cell is primitive.
  std::string space_group;
  /// The most lattices on a still or in a sweep: by default 3, or 1 for a sweep.
  std::optional<int> max_lattices;
  /// The percentage by which a reduced axis may differ from the cell's.
  double length_tolerance = 5;
  /// The degrees by which a reduced angle may differ from the cell's.
  double angle_tolerance = 1.5;
  double max_cell = 300;    ///< The longest axis that a search without a cell looks for.
  bool any_cell = false;    ///< Whether each still keeps a cell of its own, as in a mixture.
  bool all_stills = false;  ///< Whether every frame is a still, whatever rotation its header has.
};

/// Throws a SettingError if the cell is impossible, if the space group is unknown, or if the two
/// contradict each other.
void validate(const IndexSettings& settings);

/// A cell in the setting of its space group.
struct CrystalForm {
  UnitCell cell;            ///< The cell.
  std::string space_group;  ///< The space group's symbol, which is empty if it is not known.
  bool operator==(const CrystalForm&) const = default;
};

/// One crystal's lattice on a still or in a sweep.
struct Lattice {
  UnitCell cell;  ///< The cell as refined, without the constraints of its symmetry.
  /// The matrix A, whose columns are a*, b* and c*, so that q = A (h, k, l) in 1/Angstrom.
  /// That of a sweep is for the crystal before the goniometer turns it.
  Matrix3 a_matrix{};
  Matrix3 symmetric_a_matrix{};  ///< The matrix A with the cell averaged over its symmetry.
  std::string space_group;       ///< The Hermann-Mauguin symbol whose setting the cell is in.
  std::int64_t spots = 0;        ///< The number of spots that it indexes.
  double significance = 0;  ///< Minus the logarithm of the chance that random spots fit as well.
  double rmsd_px = 0;       ///< The rms distance from the spots to their predictions, in pixels.
  Vec2 shift;               ///< The move of the beam centre that the spots ask for, in pixels.
  /// The rms angle from a still's lattice points to the Ewald sphere, in degrees.
  double rms_delta_psi = 0;
  bool operator==(const Lattice&) const = default;
};

/// A symmetry that the cell of a sweep nearly has.
struct BravaisLattice {
  std::string symbol;           ///< The Bravais lattice's symbol, from "aP" to "cF".
  CrystalForm form;             ///< The conventional cell, and the lowest chiral group that has it.
  double obliquity = 0;         ///< Le Page's delta of the worst twofold axis, in degrees.
  double residual_ratio = 1;    ///< The factor by which the symmetry raises the rms residual in q.
  bool is_recommended = false;  ///< Whether this is the highest symmetry that fits the spots.
  bool operator==(const BravaisLattice&) const = default;
};

/// A spot's place in a lattice.
struct SpotIndex {
  /// The lattice's number, from 0 on each still or in each sweep; -1 for none.
  std::int32_t lattice = -1;
  std::int32_t h = 0;  ///< The Miller index h.
  std::int32_t k = 0;  ///< The Miller index k.
  std::int32_t l = 0;  ///< The Miller index l.
  bool operator==(const SpotIndex&) const = default;
};

/// A spot in reciprocal space.
struct ReciprocalSpot {
  /// The scattering vector s1 - s0 in 1/Angstrom, with the beam along -z. That of a sweep is turned
  /// back to the angle 0.
  Vec3 q;
  double intensity = 0;  ///< The spot's intensity. The search starts with the strongest spots.
  bool is_ice = false;   ///< Whether it is on an ice ring, and so is indexed only after the search.
};

/// What indexing makes of the spots of a still.
struct Indexed {
  std::vector<Lattice> lattices;   ///< The still's lattices, the most significant first.
  std::vector<SpotIndex> indices;  ///< The lattice and the Miller indices of each spot.
};

}  // namespace braggart
#pragma GCC visibility pop
