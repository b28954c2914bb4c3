/// The loading of HDF5's filter plugins, which is a setting of the whole process.
#pragma once

#include <mutex>

#include "base/at_exit.hpp"
#include "io/hdf5/handle.hpp"

namespace braggart::hdf5 {

inline std::mutex& plugin_mutex() {
  static std::mutex mutex;
  return mutex;
}

/// Loads the filter's plugin if HDF5 does not have it yet.
inline bool has_filter(H5Z_filter_t number) {
  const std::scoped_lock lock(plugin_mutex());
  return H5Zfilter_avail(number) > 0;
}

/// Calls the function while HDF5 loads no plugin. One that is installed may belong to another copy
/// of HDF5 than ours, as it does beside a Python wheel, and then fails on our data sets.
template <class Function>
void without_loading_plugins(const Function& function) {
  const std::scoped_lock lock(plugin_mutex());
  unsigned state = 0;
  check(H5PLget_loading_state(&state));
  const AtExit restorer([&] { H5PLset_loading_state(state); });
  check(H5PLset_loading_state(0));
  function();
}

}  // namespace braggart::hdf5
