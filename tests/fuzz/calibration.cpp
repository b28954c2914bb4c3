// Any bytes as Pixet's calibration, and as a tracker's gains or geometry. They must be refused, or
// give whole chips, finite charges and pitches above 0. scripts/fuzz runs this.

#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <string>

#include "base/descriptor.hpp"
#include "braggart/error.hpp"
#include "hits/files/energy.hpp"
#include "hits/files/tracker_corrections.hpp"

namespace braggart::test {
namespace {

template <class Check>
void unless_refused(const Check& check) {
  try {
    if (!check()) std::abort();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a good outcome
  }
}

void check_matrices(std::string_view text) {
  const auto are_chips = [](const std::vector<double>& values) {
    return !values.empty() && values.size() % timepix::chip_pixels == 0;
  };
  unless_refused(
      [&] { return are_chips(timepix::parse_calibration_matrix(text, ChipLayout::quad)); });
  unless_refused([&] { return are_chips(timepix::parse_calibration_xml(text, 'a')); });
}

void check_tables(const std::string& path) {
  for (const GainRule rule : {GainRule::plain, GainRule::cms_run2}) {
    unless_refused([&] {
      Hit hit{.module = 1, .charge = 40, .x = 2, .y = 3};
      TrackerCorrections({.gains = path, .gain_rule = rule}).apply({&hit, 1}, {});
      return std::isfinite(hit.charge);
    });
  }
  unless_refused([&] {
    const auto geometry = read_tracker_geometry({.modules = ModuleOptions{.geometry = path}});
    const Vec2 pitch = geometry->modules.begin()->second.pitch;
    return pitch.x > 0 && pitch.y > 0;
  });
}

}  // namespace
}  // namespace braggart::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  braggart::test::check_matrices(std::string(bytes, bytes + size));
  const braggart::Descriptor file(memfd_create("table", 0));
  if (write(file.get(), bytes, size) != static_cast<ssize_t>(size)) std::abort();
  braggart::test::check_tables("/proc/self/fd/" + std::to_string(file.get()));
  return 0;
}
