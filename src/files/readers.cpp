#include "files/readers.hpp"

#include "base/fail.hpp"
#include "files/foreign_formats.hpp"
#include "formats/dectris/folder.hpp"
#include "formats/edf/reader.hpp"
#include "formats/mrc/reader.hpp"
#include "formats/npy/reader.hpp"
#include "formats/nxmx/reader.hpp"
#include "formats/sls/names.hpp"
#include "formats/sls/reader.hpp"
#include "formats/smv/reader.hpp"
#include "formats/tiff/reader.hpp"
#include "io/file_list.hpp"

namespace braggart {
namespace {

std::string_view start_of(const FrameFile& file) { return file.stream.peek(foreign_telling_bytes); }

bool is_hdf5_file(const FrameFile& file) { return is_hdf5(file.stream, file.name, file.selector); }

std::unique_ptr<Stack> open_hdf5(const FrameFile& file) {
  return nexus::open(file.name, file.selector.empty() ? "" : file.selector.substr(2), file.options);
}

std::unique_ptr<Stack> open_tiff(const FrameFile& file) {
  if (!file.stream.remaining())
    fail("a gzipped or bzipped TIFF file cannot be read; decompress it first");
  return tiff::open(file.name, file.options.counts_per_photon);
}

constexpr std::array<std::string_view, 2> mrc_endings{".mrc", ".mrcs"};

bool is_mrc_file(const FrameFile& file) {
  return mrc::is_start(start_of(file)) || has_ending(file.name, mrc_endings);
}

Frame read_cbf(const FrameFile& file, FrameBuffer& buffer, CutShort cut) {
  return cbf::read(file.stream, buffer, file.options.verify, cut);
}

}  // namespace

const std::vector<FrameFormat>& frame_formats() {
  using File = const FrameFile&;
  static const std::vector<FrameFormat> formats{
      {.endings = {"master.h5"}, .is_of = is_hdf5_file, .open = open_hdf5},
      {.endings = {sls::master_ending},
       .is_of = [](File file) { return sls::is_master(file.name); },
       .open = [](File file) { return sls::open(file.name); }},
      {.endings = {".cbf"},
       .is_of = [](File file) { return start_of(file).starts_with("###CBF"); },
       .read = read_cbf},
      {.endings = {".img", ".smv"},
       .is_of = [](File file) { return smv::is_start(start_of(file)); },
       .read =
           [](File file, FrameBuffer& buffer, CutShort) {
             return smv::read(file.stream, buffer, file.options.counts_per_photon);
           }},
      {.endings = {".nxs"}, .is_of = is_hdf5_file, .open = open_hdf5},
      {.endings = {mrc_endings.begin(), mrc_endings.end()},
       .is_of = is_mrc_file,
       .open = [](File file) { return mrc::open(file.name, file.options.counts_per_photon); }},
      {.endings = {".tif", ".tiff", ".mccd"},
       .is_of = [](File file) { return tiff::is_start(start_of(file)); },
       .open = open_tiff},
      {.endings = {".h5", ".hdf5"}, .is_of = is_hdf5_file, .open = open_hdf5},
      {.endings = {".edf"},
       .is_of = [](File file) { return edf::is_start(start_of(file)); },
       .open = [](File file) { return edf::open(file.name, file.options.counts_per_photon); }},
      {.endings = {".npy"},
       .is_of = [](File file) { return start_of(file).starts_with(npy::magic); },
       .open = [](File file) { return npy::open(file.name, file.options.counts_per_photon); }},
      {.endings = {".cxi"}, .is_of = is_hdf5_file, .open = open_hdf5},
      {.endings = {dectris::configuration_file},
       .is_of = [](File file) { return file.name.ends_with(dectris::configuration_file); },
       .open = [](File file) { return dectris::open_folder(file.name); }},
  };
  return formats;
}

const FrameFormat& format_of(const FrameFile& file) {
  if (start_of(file).empty()) {
    file.stream.check_end();
    fail("the file is empty");
  }
  for (const FrameFormat& format : frame_formats()) {
    if (format.is_of(file)) return format;
  }
  refuse_foreign_format(start_of(file), file.name);
  // Some writers leave out a CBF's first line.
  return *std::ranges::find(frame_formats(), &read_cbf, &FrameFormat::read);
}

bool is_hdf5(ByteStream& stream, const std::string& file, const std::string& selector) {
  // HDF5 may start after a block of the user's, so its name counts too.
  const bool is_hdf5 = stream.peek(nexus::magic.size()) == nexus::magic || !selector.empty() ||
                       has_ending(file, hdf5_endings);
  if (is_hdf5 && !stream.remaining())
    fail("a gzipped or bzipped HDF5 file cannot be read; decompress it first");
  return is_hdf5;
}

}  // namespace braggart
