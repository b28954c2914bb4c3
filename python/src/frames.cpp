#include <mutex>

#include "commands/describe.hpp"
#include "commands/find.hpp"
#include "frame/frame_mask.hpp"
#include "options.hpp"
#include "spots/plan.hpp"

namespace braggart::python {
namespace {

/// Fresh memory costs as much as decoding into it, so a few buffers are kept when their arrays go.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  std::shared_ptr<FrameBuffer> take() {
    auto buffer = std::make_unique<FrameBuffer>();
    const std::scoped_lock lock(mutex_);
    if (!free_.empty()) {
      buffer = std::move(free_.back());
      free_.pop_back();
    }
    return {buffer.release(), [pool = weak_from_this()](FrameBuffer* used) {
              std::unique_ptr<FrameBuffer> owned(used);
              if (const auto alive = pool.lock()) alive->keep(std::move(owned));
            }};
  }

 private:
  void keep(std::unique_ptr<FrameBuffer> buffer) {
    const std::scoped_lock lock(mutex_);
    if (free_.size() < 2) free_.push_back(std::move(buffer));
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<FrameBuffer>> free_;
};

struct Frames {
  Frames(const std::vector<nb::bytes>& inputs, const nb::dict& keywords) {
    const std::vector<std::string> names = paths_of(inputs);
    options::FindRequest request = bare_request(keywords);
    settings.geometry = request.settings.geometry;
    validate(settings);
    without_gil([&] {
      if (request.geometry_file)
        settings.calibration = std::make_shared<Calibration>(
            read_calibration(*request.geometry_file, settings.geometry));
      request.settings = settings;
      source = open_source(names, commands::source_options_of(request));
    });
  }

  Frames(nb::callable read, std::size_t count, double start, double width)
      : source(array_source(std::move(read), count, {.start = start, .width = width})) {}

  template <class Function>
  [[nodiscard]] auto with_frame(std::size_t index, const Function& function) const {
    const GilRelease release;
    try {
      const std::shared_ptr<FrameBuffer> buffer = for_bytes->take();
      return function(source->read(index, *buffer));
    } catch (const Error& error) {
      const FrameName name = source->name(index);
      throw Error(name.file + ": image " + std::to_string(name.image) + ": " + error.what());
    }
  }

  /// The bytes of the pixels, their type and their shape.
  [[nodiscard]] nb::tuple read(std::size_t index, int threads) const {
    auto buffer = std::make_unique<std::shared_ptr<FrameBuffer>>(for_pixels->take());
    std::span<std::byte> pixels;
    const EncodedFrame data = with_frame(index, [&](const Frame& frame) {
      pixels = (*buffer)->take(frame.data.shape.pixels() * size_of(frame.data.type));
      decode(frame.data, {pixels.data()}, threads);
      if (const float divisor = frame.data.counts_per_photon; divisor != 1) {
        for (float& value :
             std::span(reinterpret_cast<float*>(pixels.data()), frame.data.shape.pixels()))
          value /= divisor;
      }
      return frame.data;
    });
    const nb::ndarray<nb::numpy, std::uint8_t> bytes(pixels.data(), {pixels.size()},
                                                     owner_of(std::move(buffer)));
    return nb::make_tuple(bytes, static_cast<int>(data.type),
                          std::pair(data.shape.height, data.shape.width));
  }

  /// The detector takes in the frame's own mask, since an array comes without that.
  [[nodiscard]] std::pair<Detector, int> describe(std::size_t index) const {
    return with_frame(index, [&](const Frame& frame) {
      Detector detector = settings.calibration || settings.geometry != Geometry()
                              ? *Planner(settings).amend(frame.header.detector)
                              : *frame.header.detector;
      if (frame.data.mask && detector.mask) {
        Mask mask = *detector.mask;
        add_mask(*frame.data.mask, mask.shape, mask.masked);
        detector.mask = std::make_shared<Mask>(std::move(mask));
      }
      return std::pair(std::move(detector), static_cast<int>(frame.data.type));
    });
  }

  [[nodiscard]] std::string info(std::size_t index) const {
    return without_gil(
        [&] { return json_text(commands::describe(*source, index, settings).facts); });
  }

  [[nodiscard]] nb::tuple masked(std::size_t index) const {
    auto [flags, shape] = with_frame(index, [](const Frame& frame) {
      return std::pair(commands::masked_pixels(frame), frame.data.shape);
    });
    return nb::make_tuple(bytes_of(std::move(flags)), std::pair(shape.height, shape.width));
  }

  Settings settings;  ///< Only its geometry is set.
  std::shared_ptr<const Source> source;
  std::shared_ptr<BufferPool> for_bytes = std::make_shared<BufferPool>();
  std::shared_ptr<BufferPool> for_pixels = std::make_shared<BufferPool>();
};

}  // namespace

std::shared_ptr<const Source> source_of(nb::handle frames) {
  return frames.is_none() ? nullptr : nb::cast<const Frames&>(frames).source;
}

void add_frames(nb::module_& module) {
  nb::class_<Frames>(module, "Frames")
      .def(nb::init<const std::vector<nb::bytes>&, const nb::dict&>())
      .def(nb::init<nb::callable, std::size_t, double, double>())
      .def("info", &Frames::info)
      .def("masked", &Frames::masked)
      .def("__len__", [](const Frames& self) { return self.source->size(); })
      .def("read", &Frames::read)
      .def("describe", &Frames::describe);
}

}  // namespace braggart::python
