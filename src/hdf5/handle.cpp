#include "hdf5/handle.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"

namespace braggart::hdf5 {
namespace {

// HDF5 1.10 does not free the errors that a thread leaves behind, and then cannot shut down.
struct ErrorStack {
  ErrorStack() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }
  ErrorStack(const ErrorStack&) = delete;
  ErrorStack(ErrorStack&&) = delete;
  ErrorStack& operator=(const ErrorStack&) = delete;
  ErrorStack& operator=(ErrorStack&&) = delete;
  ~ErrorStack() { H5Eclear2(H5E_DEFAULT); }
};

}  // namespace

void prepare_thread() { thread_local const ErrorStack stack; }

void report(const std::exception& error) {
  // NOLINTNEXTLINE(*-vararg)
  H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_IO, H5E_READERROR, "%s", error.what());
}

void fail_to(std::string_view action) {
  std::string reason = "HDF5 gives no reason";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr)
      *static_cast<std::string*>(text) = excerpt(error->desc);
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  fail("cannot {}: {}", action, reason);
}

}  // namespace braggart::hdf5
