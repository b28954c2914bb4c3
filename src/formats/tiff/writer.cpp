#include "formats/tiff/writer.hpp"

#include <tiffio.h>

#include <memory>

#include "base/fail.hpp"

namespace braggart::tiff {

void write_counts(const ReplacingFile& file, Shape shape, int pages,
                  const std::function<std::vector<std::uint32_t>(int page)>& pixels_of) {
  const auto check = [&](bool has_worked) {
    if (!has_worked) fail("{}: cannot write: {}", file.path().string(), system_cause());
  };
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  const auto keep_quiet = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_quiet, nullptr);

  constexpr std::size_t directory_bytes = 1024;
  const std::size_t bytes = shape.pixels() * sizeof(std::uint32_t);
  const bool is_big = (bytes + directory_bytes) * pages >= UINT32_MAX;
  // TIFFCleanup() leaves the descriptor open.
  const std::unique_ptr<TIFF, decltype(&TIFFCleanup)> owner(
      TIFFFdOpenExt(file.descriptor(), file.path().c_str(), is_big ? "w8" : "w", options.get()),
      TIFFCleanup);
  TIFF* const out = owner.get();
  check(out != nullptr);
  for (int page = 0; page < pages; ++page) {
    for (const auto& [tag, value] : {std::pair<int, int>(TIFFTAG_IMAGEWIDTH, shape.width),
                                     {TIFFTAG_IMAGELENGTH, shape.height},
                                     {TIFFTAG_ROWSPERSTRIP, shape.height},
                                     {TIFFTAG_BITSPERSAMPLE, 32},
                                     {TIFFTAG_SAMPLESPERPIXEL, 1},
                                     {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT},
                                     {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                                     {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}})
      TIFFSetField(out, tag, value);
    TIFFSetField(out, TIFFTAG_SOFTWARE, own_image_mark);
    std::vector<std::uint32_t> pixels = pixels_of(page);
    check(TIFFWriteEncodedStrip(out, 0, pixels.data(), static_cast<tmsize_t>(bytes)) >= 0);
    check(TIFFWriteDirectory(out) != 0);
  }
}

}  // namespace braggart::tiff
