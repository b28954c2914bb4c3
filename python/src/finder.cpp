#include <fmt/format.h>

#include <mutex>

#include "options.hpp"

namespace braggart::python {
namespace {

using HostBytes = nb::ndarray<std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

class SharedFinder {
 public:
  SharedFinder(const Detector& detector, PixelType type, const nb::dict& keywords)
      : type_(type),
        finder_(
            make(detector, find_request(keywords, {.hits = true, .asked_profile = true}), stop_)) {}

  nb::object spots(const AnyArray& image) { return bytes_of(find(image, {}).spots); }

  nb::list records(const AnyArray& image) {
    const Findings found = find(image, {.metrics = true, .profile = Need::if_possible});
    nb::list frames;
    for (auto next = found.spots.begin(); const FrameRecord& record : found.frames) {
      const auto first = std::exchange(next, next + record.spots.kept);
      frames.append(frame_of(record, {first, next}));
    }
    return frames;
  }

  void threshold(const AnyArray& image, const HostBytes& bits) {
    const EncodedFrame frame = only_frame(image);
    locked([&] { return finder_.threshold(frame, {bits.data()}, handover_stream()); });
  }

  nb::object label(const AnyArray& image, const HostBytes& bits) {
    const EncodedFrame frame = only_frame(image);
    return bytes_of(locked([&] { return finder_.label(frame, {bits.data()}, handover_stream()); }));
  }

  nb::object profile(const AnyArray& image) {
    const EncodedFrame frame = only_frame(image);
    return bytes_of(locked([&] { return finder_.profile(frame, handover_stream()); }));
  }

 private:
  static Finder make(const Detector& detector, options::FindRequest request,
                     std::atomic<bool>& stop) {
    request.execution.stop = &stop;
    return without_gil([&] { return Finder(detector, request.settings, request.execution); });
  }

  template <class Function>
  std::invoke_result_t<Function> locked(const Function& function) {
    const GilRelease release;
    const std::scoped_lock lock(mutex_);
    return function();
  }

  Findings find(const AnyArray& image, const Needs& needs) {
    const std::vector<EncodedFrame> frames = frames_of(image);
    const auto run = [&] { return finder_.find(frames, needs, handover_stream()); };
    const std::size_t most_at_once = memory_of(image) == Memory::gpu ? 256 : 1;
    if (frames.size() <= most_at_once) return locked(run);
    const std::unique_lock lock = without_gil([&] { return std::unique_lock(mutex_); });
    return interruptibly(stop_, run);
  }

  [[nodiscard]] EncodedFrame only_frame(const AnyArray& image) const {
    if (image.ndim() != 2) throw SettingError("image must be one frame");
    return frames_of(image).front();
  }

  [[nodiscard]] std::vector<EncodedFrame> frames_of(const AnyArray& image) const {
    const Shape shape = finder_.detector().shape;
    const std::size_t rank = image.ndim();
    if (rank < 2 || rank > 3 || image.size() == 0 ||
        std::cmp_not_equal(image.shape(rank - 1), shape.width) ||
        std::cmp_not_equal(image.shape(rank - 2), shape.height))
      throw SettingError(fmt::format("image must have the shape ({}, {}), or be a stack of such",
                                     shape.height, shape.width));
    if (pixel_type_of(image.dtype()) != type_)
      throw nb::type_error(
          fmt::format("image must have the finder's dtype, {}", name_of(type_)).c_str());
    const auto size = static_cast<std::ptrdiff_t>(size_of(type_));
    const std::ptrdiff_t pitch = shape.height == 1 ? shape.width : image.stride(rank - 2);
    if ((shape.width > 1 && image.stride(rank - 1) != 1) || pitch < shape.width)
      throw nb::buffer_error("the rows of image must be contiguous");
    std::vector<EncodedFrame> frames(rank == 3 ? image.shape(0) : 1);
    const auto* pixels = static_cast<const std::byte*>(image.data());
    for (std::ptrdiff_t i = 0; EncodedFrame& frame : frames)
      frame = {
          .bytes = {pixels + i++ * image.stride(0) * size,
                    static_cast<std::size_t>(((shape.height - 1) * pitch + shape.width) * size)},
          .shape = shape,
          .type = type_,
          .pitch = pitch * size,
          .memory = memory_of(image)};
    return frames;
  }

  PixelType type_;
  std::mutex mutex_;
  std::atomic<bool> stop_ = false;
  Finder finder_;
};

nb::object pair_of(const std::optional<Vec2>& vector) {
  return vector ? nb::object(nb::make_tuple(vector->x, vector->y)) : nb::none();
}

}  // namespace

void add_finder(nb::module_& module) {
  nb::class_<Detector>(module, "Detector")
      .def("__init__",
           [](Detector* self, int height, int width, int type) {
             new (self) Detector(plain_detector({width, height}, static_cast<PixelType>(type)));
             self->sign_is_unstated = true;
           })
      .def_prop_ro(
          "shape",
          [](const Detector& self) { return std::pair(self.shape.height, self.shape.width); })
      .def_prop_ro(
          "trusted_range",
          [](const Detector& self) {
            const auto end = [](std::int64_t whole, double more) {
              return more == 0 ? nb::cast(whole) : nb::cast(static_cast<double>(whole) + more);
            };
            const TrustedRange& range = self.trusted_range;
            return nb::make_tuple(end(range.low, -range.below), end(range.high, range.above));
          })
      .def_prop_ro("geometry",
                   [](const Detector& self) {
                     const Geometry& geometry = self.geometry;
                     return nb::make_tuple(geometry.wavelength, geometry.distance,
                                           pair_of(geometry.beam), pair_of(geometry.pixel_size));
                   })
      .def_prop_ro("gaps",
                   [](const Detector& self) {
                     nb::list gaps;
                     for (const Rect& gap : self.gaps)
                       gaps.append(nb::make_tuple(gap.x0, gap.x1, gap.y0, gap.y1));
                     return gaps;
                   })
      .def_prop_ro("mask", [](const Detector& self) {
        return self.mask ? bytes_of(self.mask->masked) : nb::none();
      });

  nb::class_<SharedFinder>(module, "Finder")
      .def("__init__",
           [](SharedFinder* self, const Detector& detector, int type, const nb::dict& keywords) {
             new (self) SharedFinder(detector, static_cast<PixelType>(type), keywords);
           })
      .def("spots", &SharedFinder::spots)
      .def("records", &SharedFinder::records)
      .def("threshold", &SharedFinder::threshold)
      .def("label", &SharedFinder::label)
      .def("profile", &SharedFinder::profile);

  module.def("check_for_spots", [](const nb::dict& keywords) { find_request(keywords, {}); });
  module.def("indexes", [](const nb::dict& keywords) { return bare_request(keywords).indexes; });
}

}  // namespace braggart::python
