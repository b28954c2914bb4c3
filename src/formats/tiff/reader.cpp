#include "formats/tiff/reader.hpp"

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "formats/cbf/header.hpp"
#include "formats/elements.hpp"
#include "formats/tiff/rayonix.hpp"
#include "frame/image.hpp"
#include "io/input_file.hpp"

namespace braggart::tiff {
namespace {

/// An open file, at one of its pages. It serves one thread.
class File {
 public:
  explicit File(const std::filesystem::path& path) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, &warning_);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 8 * max_frame_pixels);
    file_.reset(
        TIFFOpenExt(path.c_str(), "rm", options.get()));  // not mapped: it may yet be cut short
    check(file_ != nullptr);
  }

  /// Where each page is described, but for thumbnails.
  std::vector<std::uint64_t> pages() {
    std::vector<std::uint64_t> offsets;
    do {
      if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0)
        offsets.push_back(TIFFCurrentDirOffset(file_.get()));
      if (TIFFLastDirectory(file_.get()) != 0) return offsets;
    } while (TIFFReadDirectory(file_.get()) != 0);
    offsets.push_back(lost_page);
    return offsets;
  }

  void turn_to(std::uint64_t page) {
    if (page == lost_page)
      fail("the TIFF file is damaged or cut short: this page and any after it are lost");
    if (page != TIFFCurrentDirOffset(file_.get()))
      check(TIFFSetSubDirectory(file_.get(), page) != 0);
  }

  template <class Value>
  [[nodiscard]] Value field(std::uint32_t tag) const {
    Value value{};
    TIFFGetFieldDefaulted(file_.get(), tag, &value);  // NOLINT(*-vararg)
    return value;
  }

  [[nodiscard]] Shape shape() const {
    return checked_shape(field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                         field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
  }

  [[nodiscard]] ElementType element() const {
    const int samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if (samples != 1) fail("the TIFF has {} samples per pixel, and only 1 can be read", samples);
    if ((bits % 8 != 0 && bits != 1) || format > SAMPLEFORMAT_VOID)
      fail("TIFF pixels of {} bits in format {} cannot be read", bits, format);
    ElementType element{.size = ceil_div<std::size_t>(bits, 8)};
    if (format == SAMPLEFORMAT_INT) element.kind = ElementType::Kind::signed_integer;
    if (format == SAMPLEFORMAT_IEEEFP) element.kind = ElementType::Kind::floating;
    element.check();
    return element;
  }

  /// A strip is taken as a tile of the whole width.
  void read(std::span<std::byte> target) {
    const Shape frame = shape();
    const bool tiled = TIFFIsTiled(file_.get()) != 0;
    const Shape tile =
        tiled ? checked_shape(field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                              field<std::uint32_t>(TIFFTAG_TILELENGTH))
              : checked_shape(frame.width,
                              std::min<std::int64_t>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                     frame.height));
    const std::size_t bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const std::size_t size = target.size() / frame.pixels();
    const auto pitch = ceil_div<std::size_t>(tile.width * bits, 8);
    FrameBuffer room;
    const std::span<std::byte> stored = room.take(pitch * tile.height);
    const auto read_piece = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    for (int top = 0, number = 0; top < frame.height; top += tile.height) {
      const int rows = std::min(tile.height, frame.height - top);
      for (int left = 0; left < frame.width; left += tile.width) {
        check(std::cmp_greater_equal(
            read_piece(file_.get(), number++, stored.data(), std::ssize(stored)), rows * pitch));
        for (std::size_t y = 0; std::cmp_less(y, rows); ++y) {
          copy_row(&stored[y * pitch], bits,
                   target.subspan(((top + y) * frame.width + left) * size,
                                  std::min(tile.width, frame.width - left) * size));
        }
      }
    }
  }

 private:
  static void copy_row(const std::byte* stored, std::size_t bits, std::span<std::byte> target) {
    if (bits > 1) std::memcpy(target.data(), stored, target.size());
    for (std::size_t x = 0; bits == 1 && x < target.size(); ++x)
      target[x] = stored[x / 8] >> (7 - x % 8) & std::byte{1};
  }

  static constexpr std::uint64_t lost_page = 0;

  using Message = std::array<char, 200>;

  static int keep_message(TIFF* /*file*/, void* message, const char* /*module*/, const char* format,
                          va_list arguments) {
    std::ignore =
        std::vsnprintf(static_cast<Message*>(message)->data(), sizeof(Message), format, arguments);
    return 1;
  }

  void check(bool success) const {
    if (!success) fail("the TIFF file is damaged or cut short: {}", error_.data());
  }

  Message error_{};
  Message warning_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> file_{nullptr, TIFFClose};
};

class Pages final : public Stack {
 public:
  Pages(std::filesystem::path path, double counts_per_photon)
      : path_(std::move(path)), counts_per_photon_(counts_per_photon), pages_(File(path_).pages()) {
    append(*open_input(path_), start_, rayonix::header_end);
    refuse_hidden_frames();
  }

  [[nodiscard]] std::size_t size() const override { return pages_.size(); }

  /// A writer may append a page at any time.
  [[nodiscard]] bool can_grow() const override { return true; }
  [[nodiscard]] std::unique_ptr<Stack> renewed() const override {
    return std::make_unique<Pages>(path_, counts_per_photon_);
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    File file(path_);
    file.turn_to(pages_.at(index));
    const ElementType element = file.element();
    cbf::Header header{.detector = detector_for(file.shape(), element)};
    // A Pilatus puts its usual header here.
    if (const char* description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION))
      cbf::read_mini_header(description, header);
    Frame frame{.header = cbf::finish("TIFF", std::move(header)),
                .data = read_elements(file.shape(), element, counts_per_photon_, buffer,
                                      [&](std::span<std::byte> target) { file.read(target); })};
    frame.header.stored_type = element.other_name();
    if (const TIFFCodec* codec = TIFFFindCODEC(file.field<std::uint16_t>(TIFFTAG_COMPRESSION)))
      frame.header.stored_codec = lower_case(codec->name);
    rayonix::apply_header(start_, frame, buffer);
    return frame;
  }

 private:
  /// ImageJ describes only the first frame of a large stack, and states their number in text.
  void refuse_hidden_frames() const {
    constexpr std::string_view key = "\nimages=";
    const std::size_t line = start_.find(key, start_.find("ImageJ="));
    if (pages_.size() != 1 || line == std::string::npos) return;
    const std::string_view rest = std::string_view(start_).substr(line + key.size());
    if (const auto frames = to_number<int>(rest.substr(0, rest.find('\n'))); frames > 1)
      fail("ImageJ has put {} frames on one TIFF page; save them as an image sequence",
           frames.value_or(0));
  }

  std::filesystem::path path_;
  double counts_per_photon_;
  std::vector<std::uint64_t> pages_;
  std::string start_;  ///< The file's first bytes.
};

}  // namespace

bool is_start(std::string_view start) {
  using namespace std::string_view_literals;
  return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                            start.substr(0, 4)) > 0;
}

std::unique_ptr<Stack> open(const std::filesystem::path& path, double counts_per_photon) {
  return std::make_unique<Pages>(path, counts_per_photon);
}

}  // namespace braggart::tiff
