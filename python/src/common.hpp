/// What the parts of the module share. The package's Python code is their only caller.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>

#include "braggart/braggart.hpp"

namespace braggart::python {

namespace nb = nanobind;

void add_finder(nb::module_& module);
void add_frames(nb::module_& module);
void add_run(nb::module_& module);
void add_index(nb::module_& module);
void add_hits(nb::module_& module);
void add_hit_runs(nb::module_& module);

/// The frames that a Python function gives by their index, as contiguous arrays.
std::shared_ptr<const Source> array_source(nb::callable read, std::size_t count,
                                           Oscillation rotation);

/// Of the module's `Frames`, or null for None.
std::shared_ptr<const Source> source_of(nb::handle frames);

using AnyArray = nb::ndarray<nb::ro>;

inline PixelType pixel_type_of(nb::dlpack::dtype type) {
  if (type == nb::dtype<float>()) return PixelType::float32;
  const bool is_signed = type.code == static_cast<int>(nb::dlpack::dtype_code::Int);
  if ((!is_signed && type.code != static_cast<int>(nb::dlpack::dtype_code::UInt)) || type.bits > 32)
    throw nb::type_error("image must be of floats, or of integers of 8, 16 or 32 bits");
  return static_cast<PixelType>(type.bits / 16 * 2 + (is_signed ? 1 : 0));
}

inline Memory memory_of(const AnyArray& array) {
  const int kind = array.device_type();
  return kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value ? Memory::gpu
                                                                                    : Memory::host;
}

/// CUDA's legacy default stream. An array's library is asked to make it wait for the array.
inline GpuStream handover_stream() {
  return reinterpret_cast<GpuStream>(1);  // NOLINT(performance-no-int-to-ptr)
}

/// Python then owns this.
template <class Value>
nb::capsule owner_of(std::unique_ptr<Value> value) {
  return {value.release(), [](void* owned) noexcept { delete static_cast<Value*>(owned); }};
}

/// The bytes of the rows, without a copy.
template <class Row>
nb::object bytes_of(std::vector<Row> rows) {
  rows.reserve(1);  // so that even none have an address
  auto owned = std::make_unique<std::vector<Row>>(std::move(rows));
  void* data = owned->data();
  const std::size_t size = owned->size() * sizeof(Row);
  return nb::ndarray<nb::numpy, std::uint8_t>(data, {size}, owner_of(std::move(owned))).cast();
}

nb::object bytes_of(const Profile& profile);

inline std::vector<std::string> paths_of(const std::vector<nb::bytes>& paths) {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const nb::bytes& path : paths) names.emplace_back(path.c_str(), path.size());
  return names;
}

/// With keywords in place of the command line's options. A file's name need not be UTF-8.
nb::object text_of(const std::string& message);

inline nb::list texts_of(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(text_of(text));
  return list;
}

class GilRelease {
 public:
  GilRelease() = default;
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;

  /// An interpreter that is ending cancels a daemon thread here, which must not unwind through us.
  ~GilRelease() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

template <class Function>
auto without_gil(const Function& function) {
  const GilRelease release;
  return function();
}

/// Calls `is_done(patience)` without the GIL until it is true. Throws on Ctrl-C.
template <class Function>
void wait_until(const Function& is_done) {
  while (!without_gil([&] { return is_done(std::chrono::milliseconds(50)); })) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

/// Runs the function on a thread. Ctrl-C sets `stop`, and is raised once the function has returned.
template <class Function>
auto interruptibly(std::atomic<bool>& stop, const Function& function) {
  auto result = std::async(std::launch::async, function);
  try {
    wait_until(
        [&](auto patience) { return result.wait_for(patience) == std::future_status::ready; });
  } catch (...) {
    stop = true;
    without_gil([&] { result.wait(); });
    stop = false;
    throw;
  }
  return result.get();
}

/// Holds a run that has threads. A forked process has a copy without them, and must leave it alone.
template <class Run>
class Own {
 public:
  template <class... Arguments>
  explicit Own(Arguments&&... arguments)
      : run_(std::make_unique<Run>(std::forward<Arguments>(arguments)...)) {}
  Own(const Own&) = delete;
  Own(Own&&) = delete;
  Own& operator=(const Own&) = delete;
  ~Own() {
    if (!is_ours()) std::ignore = run_.release();
  }

  [[nodiscard]] bool is_ours() const { return process_ == getpid(); }

  Run* operator->() const {
    if (!is_ours()) throw Error("a run cannot go on in a forked process");
    return run_.get();
  }

 private:
  std::unique_ptr<Run> run_;
  pid_t process_ = getpid();
};

/// The bytes of the clusters, and those of their local positions or None.
nb::tuple table_parts(std::vector<Cluster> clusters, const TrackerGeometry* geometry);

/// A frame's record as JSON, the bytes of its spots and its profile.
nb::tuple frame_of(const FrameRecord& record, std::vector<SpotRow> spots);

}  // namespace braggart::python
