/// \file
/// The files that braggart writes of spots.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "braggart/grid.hpp"
#include "braggart/sink.hpp"

#pragma GCC visibility push(default)
namespace braggart {

/// What the files of spots hold.
struct WriterOptions {
  /// Whether a `.refl` file has the spots' pixels, which are three quarters of it.
  bool shoeboxes = true;
  bool hits_only = false;  ///< Whether a `.cxi` file leaves out the frames that are not hits.
  /// Whether a `.jsonl` file grows line by line. If not, it appears when it is whole, as other
  /// files do.
  bool growing_jsonl = true;
  std::optional<Grid> grid;  ///< The grid scan, for the heat map of an `.html` file.
  /// The file whose rows a `.sol` file counts. By default it has the name of the `.sol` file.
  std::optional<std::filesystem::path> cxi_file;
  bool copy_frames = false;  ///< Whether a `.cxi` file holds all its frames, and links to none.
};

/// Opens a writer that is chosen by the end of the file's name: `.csv`, `.jsonl`, `.h5`, `.refl`,
/// `.cxi`, `.lst`, `.xds` or `.html`, and for a run that indexes `.expt` or `.sol`.
std::unique_ptr<Sink> open_writer(const std::filesystem::path& path,
                                  const WriterOptions& options = {});

/// Opens a CSV file for the mean profile of a run.
std::unique_ptr<Sink> open_profile_writer(const std::filesystem::path& path);

/// Opens a `.npy` mask of the hot pixels. Its finish() throws if the frames allow no mask.
std::unique_ptr<Sink> open_hot_mask_writer(const std::filesystem::path& path);

/// Opens a CrystFEL `.cell` file for the median cell of a run that indexes.
std::unique_ptr<Sink> open_cell_writer(const std::filesystem::path& path);

/// Opens a JSON file for the crystals of a grid scan.
std::unique_ptr<Sink> open_centring_writer(const std::filesystem::path& path, const Grid& grid);

/// What a picture of a frame shows besides the pixels and the spots.
struct PictureOptions {
  std::optional<Rect> crop;     ///< The part to draw, in the pixels of the whole picture.
  int zoom = 1;                 ///< The picture's pixels along each side of one of the frame's.
  bool has_rings = false;       ///< Whether to draw five rings at round resolutions.
  std::vector<double> rings;    ///< Further resolutions at which to draw rings, in Angstrom.
  bool marks_rejected = false;  ///< Whether each rejected spot gets a box and its reason's letter.
};

/// Opens a PNG file for the first frame of a run, with its spots.
std::unique_ptr<Sink> open_picture_writer(const std::filesystem::path& path,
                                          const PictureOptions& options = {});

}  // namespace braggart
#pragma GCC visibility pop
