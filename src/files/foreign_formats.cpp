#include "files/foreign_formats.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/dials/pickle.hpp"
#include "formats/sls/names.hpp"

namespace braggart {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view name;
  std::size_t offset;  ///< Of the signature.
  std::string_view signature;
  std::string_view ending;  ///< Where a variant of the format has no signature.
};

constexpr auto foreign_formats = std::to_array<ForeignFormat>({
    {"a Bruker frame (.sfrm)", 0, "FORMAT :", ""},
    {"a frame of a mar345 image plate", 64, "mar research", ""},
    {"a frame of an R-AXIS image plate", 0, "R-AXIS", ".osc"},
    {"a frame of an R-AXIS image plate", 0, "RAXIS", ""},
    {"a frame of CrysAlisPro", 0, "OD ", ".rodhypix"},
    {"an Esperanto frame of CrysAlisPro", 0, "ESPERANTO", ""},
    {"a Nonius KappaCCD frame", 0, "Nonius", ".kcd"},
    {"a Gatan DM3 file", 0, "\0\0\0\3"sv, ""},
    {"a Gatan DM4 file", 0, "\0\0\0\4"sv, ""},
    {"an FEI SER file", 0, "II\x97\1", ""},
    {"a Merlin MIB file", 0, "MQ1,", ""},
    {"a TERSE file (.trpx)", 0, "<Terse", ""},
    {"a ZIP archive or NumPy .npz file", 0, "PK\3\4", ""},
    {"a PNG picture", 0, "\x89PNG", ""},
    {"a JPEG picture", 0, "\xFF\xD8\xFF", ""},
    {"a file that is compressed with xz", 0,
     "\xFD"
     "7zXZ",
     ""},
    {"a file that is compressed with Zstandard", 0, "\x28\xB5\x2F\xFD", ""},
});

}  // namespace

void refuse_foreign_format(std::string_view start, std::string_view file) {
  if (const std::optional<sls::DataName> data = sls::parse_data_name(file))
    fail("a data file of the SLS receiver is read through its master file, {}", data->master);
  if (pickle::is_start(start))
    fail("a Python pickle holds no frame that can be read; if it is a mask of DIALS, use {}",
         option("mask"));
  const std::string name = lower_case(file);
  for (const auto& [format, offset, signature, ending] : foreign_formats) {
    if (start.substr(std::min(offset, start.size())).starts_with(signature) ||
        (!ending.empty() && name.ends_with(ending)))
      fail("{} cannot be read; convert it to CBF, HDF5, SMV, TIFF or .npy", format);
  }
}

}  // namespace braggart
