#include "formats/dials/refl_columns.hpp"

#include <cstring>

#include "base/fail.hpp"
#include "base/option.hpp"
#include "crystal/diffraction.hpp"
#include "formats/spot_blocks.hpp"
#include "geometry/matrix.hpp"

namespace braggart::refl {
namespace {

using Box = std::array<std::int32_t, 6>;

constexpr std::uint64_t indexed_flag = 4;
constexpr std::uint64_t strong_flag = 32;
constexpr std::uint64_t overloaded_flag = 1024;

template <class Value>
void add(std::string& column, const Value& value) {
  column.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

/// The squared standard error of the centroid, and a twelfth for the width of a pixel. DIALS cannot
/// index with a variance of 0.
Vec3 variance_of(const Spot& spot, const SpotFigures& figures) {
  // The sums round as those of DIALS do: from the box's corner, and two of them in single
  // precision.
  const auto local = [&](const Voxel& place) {
    return Vec3{.x = place.x - spot.begin.x + 0.5,
                .y = place.y - spot.begin.y + 0.5,
                .z = static_cast<double>(place.z - spot.begin.z) + 0.5};
  };
  const auto value_of = [&](std::int64_t counts) {
    return static_cast<float>(figures.in_photons(spot, static_cast<double>(counts)));
  };
  float values = 0;
  float squares = 0;
  Vec3 moment;
  for (const auto& [place, counts] : spot.strong_pixels) {
    values += value_of(counts);
    squares += value_of(counts) * value_of(counts);
    moment = moment + value_of(counts) * local(place);
  }
  const double sum = values;
  constexpr double twelfth = 1.0 / 12;
  if (sum <= 0 || sum * sum <= squares) return {twelfth, twelfth, twelfth};
  const Vec3 mean{moment.x / sum, moment.y / sum, moment.z / sum};
  Vec3 spread;
  for (const auto& [place, counts] : spot.strong_pixels) {
    const Vec3 offset = local(place) - mean;
    spread = spread +
             value_of(counts) * Vec3{offset.x * offset.x, offset.y * offset.y, offset.z * offset.z};
  }
  const auto finish = [&](double part) {
    return part * sum / (sum * sum - squares) / sum + twelfth;
  };
  return {finish(spread.x), finish(spread.y), finish(spread.z)};
}

/// After its panel and box, a shoebox has three arrays over the box: counts, mask and background.
void add_shoebox(const Spot& spot, const Box& box, const SpotFigures& figures,
                 std::string& column) {
  constexpr std::uint8_t has_int32_mask = 1;
  constexpr std::int32_t valid_foreground = 5;
  add(column, static_cast<std::uint32_t>(spot.panel));
  add(column, box);
  if (spot.stored) {
    column += spot.stored->shoebox;
    return;
  }
  add(column, has_int32_mask);
  const std::size_t width = spot.end.x - spot.begin.x;
  const std::size_t height = spot.end.y - spot.begin.y;
  const std::size_t array_bytes = sizeof(float) * width * height * (spot.end.z - spot.begin.z);
  const std::size_t start = column.size();
  if (start + 3 * array_bytes > max_column_bytes) refuse_long_column("shoebox");
  column.resize(start + 3 * array_bytes);
  for (const auto& [place, counts] : spot.strong_pixels) {
    const std::size_t index = ((place.z - spot.begin.z) * height + place.y - spot.begin.y) * width +
                              place.x - spot.begin.x;
    const auto value = static_cast<float>(figures.in_photons(spot, static_cast<double>(counts)));
    std::memcpy(&column[start + index * sizeof(float)], &value, sizeof(value));
    std::memcpy(&column[start + array_bytes + index * sizeof(float)], &valid_foreground,
                sizeof(valid_foreground));
  }
}

/// Appends the columns of spot finding for the spots of one list.
class FindingRows {
 public:
  /// DIALS has `origin` less than our z.
  FindingRows(const SpotList& list, std::int64_t origin, bool shoeboxes)
      : figures_(*list.detector), origin_(origin), shoeboxes_(shoeboxes) {}

  [[nodiscard]] Vec3 centre_of(const Spot& spot) const {
    return centroid(spot) - Vec3{.z = static_cast<double>(origin_)};
  }

  /// Returns the variance of the centroid.
  Vec3 add_row(const Spot& spot, std::int32_t experiment, bool is_indexed, Rows& rows) const {
    auto& [bbox, flags, id, intensity, intensity_variance, n_signal, panel, shoebox, centre,
           variance] = rows.of_finding;
    const Box box = box_of(spot);
    const Vec3 spread = spot.stored ? spot.stored->variance : variance_of(spot, figures_);
    ++rows.count;
    add(bbox, box);
    add(flags,
        strong_flag | (spot.saturated ? overloaded_flag : 0) | (is_indexed ? indexed_flag : 0));
    add(id, experiment);
    add(intensity, figures_.intensity(spot));
    add(intensity_variance,
        spot.stored ? spot.stored->intensity_variance
                    : std::abs(figures_.in_photons(spot, static_cast<double>(spot.sum))));
    add(n_signal, static_cast<std::int32_t>(spot.pixels));
    add(panel, static_cast<std::uint64_t>(spot.panel));
    if (shoeboxes_ && (!spot.stored || !spot.stored->shoebox.empty())) {
      add_shoebox(spot, box, figures_, shoebox);
      ++rows.shoeboxes;
    }
    add(centre, centre_of(spot));
    add(variance, spread);
    return spread;
  }

 private:
  [[nodiscard]] Box box_of(const Spot& spot) const {
    if (!std::in_range<std::int32_t>(spot.end.z - origin_))
      fail("image {} is past the largest number that a .refl file holds", spot.end.z);
    return {spot.begin.x,
            spot.end.x,
            spot.begin.y,
            spot.end.y,
            static_cast<std::int32_t>(spot.begin.z - origin_),
            static_cast<std::int32_t>(spot.end.z - origin_)};
  }

  SpotFigures figures_;
  std::int64_t origin_;
  bool shoeboxes_;
};

/// Appends the columns of indexing for the spots of one list.
class IndexingRows {
 public:
  IndexingRows(const SpotList& list, int image_set)
      : lattices_(list.lattices), diffraction_(list), image_set_(image_set) {}

  /// Empty unless the spot fits the model that is written. A lattice point in the blind region
  /// of a sweep does not, and the integrators of stills take every spot at its word.
  [[nodiscard]] std::optional<crystal::Prediction> predict(const Spot& spot) const {
    constexpr double tolerance = 0.3;
    if (spot.index.lattice < 0) return std::nullopt;
    const Matrix3& model = lattices_.at(spot.index.lattice).symmetric_a_matrix;
    const crystal::Place place = crystal::place_of(spot);
    const Vec3 hkl = crystal::hkl_of(spot.index);
    if (diffraction_.is_still() &&
        length(inverse(model) * diffraction_.q_of(place) - hkl) > tolerance)
      return std::nullopt;
    return diffraction_.predict(model * hkl, place);
  }

  void add_row(const Spot& spot, Vec3 variance, const std::optional<crystal::Prediction>& predicted,
               Rows& rows) const {
    auto& [delta_psi, entering, image_set, miller_index, rlp, s1, predicted_mm, predicted_px,
           observed_mm, variance_mm] = rows.of_indexing;
    const crystal::Place place = crystal::place_of(spot);
    const Vec3 ray = diffraction_.s1_through(diffraction_.entry_point(place));
    const bool is_still = diffraction_.is_still();
    const SpotIndex index = predicted ? spot.index : SpotIndex();
    const Vec3 outward = cross(diffraction_.s0(), diffraction_.goniometer().axis);
    const Vec2 pixel = diffraction_.panel(spot.panel).pixel_size();
    const Vec3 step{pixel.x, pixel.y, radians(diffraction_.oscillation().width)};
    add(delta_psi, is_still && predicted ? predicted->angle : 0.0);
    add(entering, !is_still && dot(ray, outward) < 0);
    add(image_set, image_set_);
    add(miller_index, std::array{index.h, index.k, index.l});
    add(rlp, diffraction_.q_of(place));
    add(s1, ray);
    add(predicted_mm, predicted ? in_mm(spot.panel, predicted->s1, predicted->centre.z) : Vec3());
    add(predicted_px, predicted ? predicted->centre : Vec3());
    add(observed_mm, in_mm(spot.panel, ray, place.centre.z));
    add(variance_mm, Vec3{variance.x * step.x * step.x, variance.y * step.y * step.y,
                          variance.z * step.z * step.z});
  }

 private:
  [[nodiscard]] Vec3 in_mm(int panel, Vec3 ray, double z) const {
    const auto [x, y] = diffraction_.panel(panel).entry_on_panel(ray);
    return {x, y, diffraction_.angle_at(z)};
  }

  const std::vector<Lattice>& lattices_;
  crystal::Diffraction diffraction_;
  std::int32_t image_set_;
};

}  // namespace

void refuse_long_column(std::string_view name) {
  fail("the column '{}' of a .refl file is past the format's limit of 4 GiB; {}", name,
       name == "shoebox" ? "try " + option("no_shoeboxes") : "take fewer " + option("images"));
}

void add_rows(const SpotList& list, bool shoeboxes, Rows& rows) {
  const FindingRows finding(list, list.experiment->starts_at_zero ? list.first_image - 1 : 0,
                            shoeboxes);
  for (const Spot& spot : list.spots) finding.add_row(spot, list.experiment->id, false, rows);
}

void add_indexed_rows(const SpotList& list, expt::Numbers numbers, bool shoeboxes, Rows& rows) {
  const bool is_still = list.oscillation.width == 0;
  // Each still of an indexed list is an image set of its own, whose one image has z = 0.
  const FindingRows finding(list, is_still ? list.first_image - 1 : 0, shoeboxes);
  const IndexingRows indexing(list, numbers.image_set);
  for (const Spot& spot : list.spots) {
    const std::optional<crystal::Prediction> predicted = indexing.predict(spot);
    if (!predicted && is_still) continue;
    const int id = predicted ? numbers.first_experiment + spot.index.lattice : -1;
    indexing.add_row(spot, finding.add_row(spot, id, id >= 0, rows), predicted, rows);
  }
}

}  // namespace braggart::refl
