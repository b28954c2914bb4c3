/// Cheap addresses for walking down a column.
#pragma once

#include <cstddef>
#include <cstdint>

namespace braggart::gpu {

/// Hides where a pointer to global memory came from. The compiler would otherwise keep it as a base
/// and several offsets, and add those up again in 64 bits at each use.
template <class Element>
__device__ Element* opaque(Element* pointer) {
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// The elements of a column, each for one multiply-add.
template <class Element>
class Stride {
 public:
  __device__ Stride(Element* first, std::ptrdiff_t pitch)
      : first_(first), pitch_(static_cast<int>(pitch)) {}

  __device__ Element* operator[](int row) const {
    Element* element = nullptr;
    asm("mad.wide.s32 %0, %1, %2, %3;"
        : "=l"(element)
        : "r"(pitch_), "r"(row * int{sizeof(Element)}), "l"(first_));
    __builtin_assume(__isGlobal(element));
    return element;
  }

 private:
  Element* first_;
  int pitch_;
};

}  // namespace braggart::gpu
