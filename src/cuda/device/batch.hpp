/// Frames on the device. Kernels take this by value.
#pragma once

#include <cstddef>

#include "frame/bitmap.hpp"
#include "frame/image.hpp"
#include "frame/layout.hpp"

namespace braggart::gpu {

inline constexpr int max_batch_frames = 16;

/// Keeps every count of runs or parts in a batch within 31 bits.
inline constexpr std::size_t max_batch_pixels = std::size_t{1} << 29;

/// Frames of one shape and type, one after the other. Kernels read a panel's rows in groups of
/// eight pixels, and so up to seven past a frame's end.
struct ImageStack {
  AnyImageTarget first;
  std::ptrdiff_t frame_pitch = 0;  ///< Pixels from one frame to the next.
  int frames = 0;

  template <class Pixel>
  [[nodiscard]] BRAGGART_HOST_DEVICE ImageView<Pixel> image(int frame) const {
    return {.data = static_cast<Pixel*>(first.data) + frame * frame_pitch,
            .shape = first.shape,
            .pitch = first.pitch};
  }
};

/// The pixels from one frame of a stack to the next, with room for that.
constexpr std::ptrdiff_t stack_pitch(std::ptrdiff_t pitch, int height) {
  return round_up<std::ptrdiff_t>(pitch * height + 8, 128);
}

/// A stack of images with their Layout. Its bitmaps are stacked likewise.
struct Batch {
  ImageStack images;
  const PanelSlot* panels = nullptr;
  int panel_count = 0;
  Shape largest_panel;
  Shape bitmap_shape;

  [[nodiscard]] BRAGGART_HOST_DEVICE int bitmap_rows() const {
    return images.frames * bitmap_shape.height;
  }

  [[nodiscard]] std::size_t bitmap_words() const {
    return static_cast<std::size_t>(bitmap_rows()) * bitmap_pitch(bitmap_shape.width);
  }

  /// How many panels the frames have in all.
  [[nodiscard]] int frame_panels() const { return images.frames * panel_count; }

  struct FramePanel {
    int frame = 0;
    PanelSlot panel;
  };

  /// One of those. Few detectors have several panels, and a division is slow.
  [[nodiscard]] BRAGGART_HOST_DEVICE FramePanel frame_and_panel(unsigned index) const {
    const int frame = static_cast<int>(panel_count == 1 ? index : index / panel_count);
    return {.frame = frame, .panel = panels[index - frame * panel_count]};
  }

  /// A panel's part of a stack of bitmaps.
  template <class Element>
  [[nodiscard]] BRAGGART_HOST_DEVICE BasicBitmapView<Element> bits(Element* stack, int frame,
                                                                   const PanelSlot& panel) const {
    const BasicBitmapView<Element> all{
        .data = stack, .shape = {}, .pitch = bitmap_pitch(bitmap_shape.width)};
    return all.part(frame * bitmap_shape.height + panel.first_row, panel.area.shape());
  }

  template <class Pixel>
  [[nodiscard]] BRAGGART_HOST_DEVICE ImageView<const Pixel> pixels(int frame,
                                                                   const PanelSlot& panel) const {
    return images.image<const Pixel>(frame).crop(panel.area);
  }
};

}  // namespace braggart::gpu
