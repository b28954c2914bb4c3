#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/source.hpp"
#include "formats/crystfel/geom_masks.hpp"
#include "formats/crystfel/geom_reader.hpp"
#include "formats/dials/expt_list.hpp"
#include "formats/pyfai/poni.hpp"
#include "io/input_file.hpp"

namespace braggart {

Calibration read_calibration(const std::filesystem::path& path, const Geometry& known) try {
  const std::unique_ptr<ByteStream> stream = open_input(path);
  start_text(*stream);
  const bool is_list = trim(stream->peek(4096)).starts_with('{');
  const std::string text = read_text(path, is_list ? expt::max_bytes : max_header_bytes);
  if (!is_list && crystfel::is_geom(text, path.string())) {
    std::unique_ptr<Geom> geom = crystfel::parse_geom(text, path, known);
    crystfel::read_mask_files(*geom);
    return {.file = path, .geom = std::move(geom)};
  }
  Calibration calibration = is_list ? expt::first_calibration(text, path) : poni::read(text);
  calibration.file = path;
  return calibration;
} catch (const GeomError&) {
  throw;
} catch (const Error& error) {
  fail("{} ({}): {}", path.string(), option("geometry"), error.what());
}

}  // namespace braggart
