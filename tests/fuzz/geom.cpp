// Any bytes as a CrystFEL geometry, as a list of events and as one event. Each must be refused with
// an Error, or else give a detector whose panels fit its frame. scripts/fuzz runs this.

#include <cstdlib>

#include "braggart/error.hpp"
#include "formats/crystfel/event.hpp"
#include "formats/crystfel/geom_reader.hpp"
#include "geometry/detector.hpp"
#include "report/picture/assembly.hpp"
#include "spots/plan.hpp"

namespace {

using namespace braggart;

void try_geometry(std::string_view text) {
  const std::unique_ptr<Geom> geom = crystfel::parse_geom(text, "x.geom");
  const std::vector shapes(geom->planes.size(), Shape{.width = 48, .height = 32});
  Detector detector = geom->unplaced(shapes);
  std::vector<double> values;
  values.reserve(geom->quantities.size());
  for (const GeomQuantity& one : geom->quantities)
    values.push_back(one.value_of(one.path.empty() ? one.number : 100));
  geom->place(detector, values);
  try {
    validate(detector);
  } catch (const Error&) {
    std::abort();
  }
  Planner planner(Settings{});
  const std::shared_ptr<const Detector> sound = planner.amend(std::make_shared<Detector>(detector));
  for (const PixelType type : {PixelType::float32, PixelType::uint16})
    planner.plan(sound, {.type = type});
  std::ignore = Assembly(*sound).assemble(Picture(detector.shape, 1));
}

void try_list(std::string_view text) {
  for (const auto& [file, event] : crystfel::parse_event_list(text)) {
    if (file.empty()) std::abort();
    if (!event.empty()) std::ignore = crystfel::Event::named(event).fill("/%/data");
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  for (const auto function : {try_geometry, try_list}) {
    try {
      function({reinterpret_cast<const char*>(bytes), size});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
    }
  }
  return 0;
}
