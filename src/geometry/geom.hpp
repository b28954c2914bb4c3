/// What a CrystFEL `.geom` file says, and the detector that follows from it.
///
/// The panels are parts of planes: 2D arrays that an event picks from its file. Our frame is all
/// the planes, one below the other.
#pragma once

#include <cmath>
#include <span>

#include "base/fail.hpp"
#include "base/recent.hpp"
#include "braggart/detector.hpp"

namespace braggart {

/// CrystFEL has the beam along +z, and this changes either way. Adding 0 turns -0 into 0.
constexpr Vec3 in_crystfel(Vec3 vector) {
  return {.x = 0 - vector.x, .y = 0 + vector.y, .z = 0 - vector.z};
}

/// A fault of the `.geom` itself, and not of one event. Its message names the file.
struct GeomError : Error {
  using Error::Error;
};

/// A length or a wavelength. It is a number, or each event's file has it at a path.
struct GeomQuantity {
  enum class Kind : std::uint8_t { length, wavelength, photon_energy, electron_voltage };
  Kind kind = Kind::length;
  double number = 0;
  std::string path;
  double unit = 1;  ///< In mm, Angstrom, eV or volts.
  int line = 0;

  /// A number in that unit as mm, or as a wavelength in Angstrom.
  [[nodiscard]] double value_of(double stated) const;
};

struct GeomPlane {
  // What an axis can be besides a fixed index.
  static constexpr std::int64_t event_axis = -1;
  static constexpr std::int64_t slow_axis = -2;
  static constexpr std::int64_t fast_axis = -3;

  std::string path;  ///< Each % in it stands for a name that the event gives.
  std::vector<std::int64_t> axes;
  auto operator<=>(const GeomPlane&) const = default;
};

struct GeomMask {
  std::string file;  ///< Empty for the event's own.
  std::string path;
  std::uint32_t good_bits = 0;
  std::uint32_t bad_bits = 0;
  auto operator<=>(const GeomMask&) const = default;

  [[nodiscard]] bool rejects(std::uint32_t value) const {
    return ((~value & good_bits) | (value & bad_bits)) != 0;
  }
};

/// The values that mask a pixel.
struct GeomFlags {
  double less_than = -HUGE_VAL;
  double more_than = HUGE_VAL;
  std::vector<double> equal;
  bool operator==(const GeomFlags&) const = default;
};

/// Vectors are in CrystFEL's frame, and in units of 1 / `res`.
struct GeomPanel {
  std::string name;
  int line = 0;  ///< Of its first mention.
  std::size_t plane = 0;
  Rect area;  ///< In that plane.
  Vec2 corner;
  Vec3 fs;
  Vec3 ss;
  double res = 0;
  double coffset = 0;
  std::size_t clen = 0;  ///< Its place among the quantities.
  PanelGain gain;
  GeomFlags flags;
  int edge_pixels = 0;
  bool is_left_out = false;
  std::vector<Rect> regions;         ///< Those that are masked, in the panel's own pixels.
  std::vector<std::uint8_t> masked;  ///< What mask files say, row by row; empty if there are none.
  std::vector<GeomMask> masks;       ///< Those that must be read with the events.
  std::string max_adu;               ///< As it was typed. Only CrystFEL uses it.
};

/// A masked rectangle in the laboratory, in pixels.
struct GeomRegion {
  Vec2 low;
  Vec2 high;
};

struct Geom {
  // The places of the quantities that every file has. Those after them are single panels' `clen`.
  static constexpr std::size_t wavelength = 0;
  static constexpr std::size_t shift_x = 1;
  static constexpr std::size_t shift_y = 2;
  static constexpr std::size_t clen = 3;

  std::string file;
  std::vector<GeomQuantity> quantities;
  std::vector<GeomPlane> planes;
  std::vector<GeomPanel> panels;
  std::vector<GeomRegion> regions;
  /// Our own files say that values above `flag_morethan` are saturated, up to this one.
  std::optional<double> saturated_up_to;
  std::vector<std::string> kept_lines;  ///< Groups and the like, which are handed on unread.
  std::vector<std::string> warnings;

  /// Whether an engine can apply the flags. It cannot if panels differ in them, or have many.
  [[nodiscard]] bool has_plain_flags() const;

  /// The detector for planes of these shapes, still without its place. Throws a GeomError if a
  /// panel lies outside its plane.
  [[nodiscard]] Detector unplaced(std::span<const Shape> shapes) const;

  /// Places the panels, given a value for each quantity.
  void place(Detector& detector, std::span<const double> values) const;

  /// The values where there is no event to look them up in. Those must be the detector's own.
  [[nodiscard]] std::vector<double> values_in(const Detector& detector) const;

  /// Places the panels on which spots were found earlier. Each goes with the one of ours that has
  /// its pixels, or if the frames were laid out otherwise, with the one that has its number.
  void place_again(Detector& detector, std::span<const double> values) const;

  /// Whether any quantity is a path.
  [[nodiscard]] bool changes_by_event() const;

  /// The detector of a frame that another reader has read. Throws if that would need its event.
  [[nodiscard]] Detector detector_for(const Detector& stated) const;

  /// Throws a GeomError that names the file and the line.
  template <class... Args>
  [[noreturn]] void refuse(int line, fmt::format_string<Args...> message, Args&&... args) const {
    fail<GeomError>("{}, line {}: {}", file, line,
                    fmt::format(message, std::forward<Args>(args)...));
  }

  /// Frames share their mask, so that it is made and planned for once.
  mutable Recent<std::vector<Shape>, Mask> masks_by_shapes{2};
};

}  // namespace braggart
