/// What lets one function serve the host and the device.
#pragma once

#ifdef __CUDACC__
#define BRAGGART_HOST_DEVICE __host__ __device__
#else
#define BRAGGART_HOST_DEVICE
#endif

namespace braggart {

/// How many steps cover `count`.
template <class Int>
BRAGGART_HOST_DEVICE constexpr Int ceil_div(Int count, Int step) {
  return (count + step - 1) / step;
}

template <class Int>
BRAGGART_HOST_DEVICE constexpr Int round_up(Int count, Int step) {
  return ceil_div(count, step) * step;
}

}  // namespace braggart
