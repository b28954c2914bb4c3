/// \file
/// Sources of frames, and the files that braggart reads.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "braggart/frame.hpp"
#include "braggart/settings.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// Which frames are read, and how.
struct SourceOptions {
  std::int64_t first_image = 0;  ///< Frames with a lower image number are left out.
  /// Frames with a higher image number are left out.
  std::int64_t last_image = std::numeric_limits<std::int64_t>::max();
  /// Whether every CBF's Content-MD5 is checked, and not only that of a suspect frame.
  bool verify = false;
  double counts_per_photon = 1;  ///< Float pixels are divided by this.
  /// The channel of a detector with several, as a name or a number from 1. By default it is the
  /// first.
  std::string channel;
  /// Files that a folder does not stand for, such as masks and outputs.
  std::vector<std::string> not_frames;
  /// The number of cells of the grid scan that the frames are to fill. An image number that the
  /// files lack then keeps its cell, as a missing frame.
  std::optional<std::size_t> grid_frames;
  /// A CrystFEL `.geom`, which says where the frames are and replaces their headers. Any other kind
  /// of geometry is ignored here.
  std::shared_ptr<const Calibration> geometry;
};

/// Throws a SettingError if the options make no sense.
void validate(const SourceOptions& options);

/// Whether a frame of a source has come.
enum class Arrival : std::uint8_t {
  here,     ///< The frame can be read.
  not_yet,  ///< The frame may still come.
  never,    ///< The source has ended before this frame.
};

/// A list of frames. Several threads may call its functions at once.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Gives the number of frames.
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Gives a frame's file and image number, without reading it.
  [[nodiscard]] virtual FrameName name(std::size_t index) const = 0;

  /// Reads a frame's bytes into `buffer`, or throws an Error that gives the cause.
  virtual Frame read(std::size_t index, FrameBuffer& buffer) const = 0;

  /// Whether frames may still be added. Then each is named and read just once.
  [[nodiscard]] virtual bool is_live() const { return false; }

  /// Waits no longer than this for a frame. It must not call back into the run.
  [[nodiscard]] virtual Arrival wait_for(std::size_t index,
                                         std::chrono::milliseconds /*patience*/) const {
    return index < size() ? Arrival::here : Arrival::never;
  }

  /// Does ahead of time, and without throwing, what the first read() would otherwise wait for.
  virtual void prepare() const {}

  /// Says what was odd about the list itself, such as a gap in the numbering.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }

  /// Gives the options that the source was opened with, for the record.
  [[nodiscard]] virtual SourceOptions options() const { return {}; }
};

/// Opens files, folders, templates (`x_####.cbf`, `x_????.cbf`) and HDF5 data sets (`x.h5::/path`);
/// CrystFEL's lists of files and events (`.lst`); or one DIALS experiment list. Files whose names
/// differ only in numbers go by those numbers, and others in the order given. A file that a series
/// lacks is a frame that cannot be read.
std::unique_ptr<Source> open_source(std::span<const std::string> inputs,
                                    const SourceOptions& options = {});

/// Reads a mask from any input that holds one frame.
Mask read_mask(const std::filesystem::path& path);

/// Reads a pyFAI `.poni` file, a CrystFEL `.geom` file, or the first experiment of a DIALS `.expt`
/// file. A wavelength or distance that is `known` replaces that of a `.geom`, which may lack it.
Calibration read_calibration(const std::filesystem::path& path, const Geometry& known = {});

/// Reads a Jungfrau's maps from HDF5, `.npy` or `.bin` files. Several files of a kind hold modules
/// that lie one below the other.
RawMaps read_raw_maps(std::span<const std::string> pedestal_files,
                      std::span<const std::string> gain_files);

/// Reads a cell from six numbers, or from a file: PDB, CIF, a DIALS `.expt`, a CrystFEL `.cell`, or
/// one that holds six numbers. Throws a SettingError if that gives no cell.
CrystalForm read_cell(const std::string& numbers_or_path);

}  // namespace braggart
#pragma GCC visibility pop
