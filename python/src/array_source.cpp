// Frames that Python reads, such as those of fabio or dxtbx.

#include "common.hpp"
#include "formats/negative_pixels.hpp"
#include "frame/image.hpp"

namespace braggart::python {
namespace {

using HostFrame = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// A run's threads call it, and each takes the GIL just to fetch and copy its frame.
class ArraySource final : public Source {
 public:
  ArraySource(nb::callable read, std::size_t count, Oscillation rotation)
      : read_(std::move(read)), count_(count), rotation_(rotation) {}
  ArraySource(const ArraySource&) = delete;
  ArraySource& operator=(const ArraySource&) = delete;
  ~ArraySource() override {
    const nb::gil_scoped_acquire gil;
    read_.reset();
  }

  [[nodiscard]] std::size_t size() const override { return count_; }

  [[nodiscard]] FrameName name(std::size_t index) const override {
    return {.file = "the sequence", .image = static_cast<std::int64_t>(index) + 1};
  }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    Frame frame{.data = fetch(index, buffer)};
    Detector detector = plain_detector(frame.data.shape, frame.data.type);
    detector.sign_is_unstated = true;
    frame.header.format = "NumPy";
    frame.header.detector = std::make_shared<Detector>(std::move(detector));
    frame.header.oscillation = {
        .start = rotation_.start + static_cast<double>(index) * rotation_.width,
        .width = rotation_.width};
    settle_sign(frame);
    return frame;
  }

 private:
  /// What the reader raises is the fault of this frame alone.
  EncodedFrame fetch(std::size_t index, FrameBuffer& buffer) const {
    const nb::gil_scoped_acquire gil;
    try {
      const auto array = nb::cast<HostFrame>(read_(index));
      const Shape shape = checked_shape(static_cast<std::int64_t>(array.shape(1)),
                                        static_cast<std::int64_t>(array.shape(0)));
      return {
          .bytes = buffer.take_copy({static_cast<const std::byte*>(array.data()), array.nbytes()}),
          .shape = shape,
          .type = pixel_type_of(array.dtype())};
    } catch (const nb::python_error& error) {
      throw Error(nb::repr(error.value()).c_str());
    }
  }

  nb::callable read_;
  std::size_t count_;
  Oscillation rotation_;
};

}  // namespace

std::shared_ptr<const Source> array_source(nb::callable read, std::size_t count,
                                           Oscillation rotation) {
  return std::make_shared<ArraySource>(std::move(read), count, rotation);
}

}  // namespace braggart::python
