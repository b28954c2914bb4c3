/// The files that braggart writes of spots.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "braggart/grid.hpp"
#include "braggart/sink.hpp"

#pragma GCC visibility push(default)
namespace braggart {

struct WriterOptions {
  bool shoeboxes = true;      ///< In a `.refl` file, of which they are three quarters.
  bool hits_only = false;     ///< In a `.cxi` file.
  bool growing_jsonl = true;  ///< Line by line; else it appears when whole, as other files do.
  std::optional<Grid> grid;   ///< For the heat map of a `.html` file.
  /// The file whose rows a `.sol` file counts. By default it has the name of the `.sol` file.
  std::optional<std::filesystem::path> cxi_file;
  bool copy_frames = false;  ///< A `.cxi` file holds all its frames, and links to none.
};

/// A writer chosen by the end of the file's name: `.csv`, `.jsonl`, `.h5`, `.refl`, `.cxi`,
/// `.xds` or `.html`, and for a run that indexes `.expt` or `.sol`.
std::unique_ptr<Sink> open_writer(const std::filesystem::path& path,
                                  const WriterOptions& options = {});

/// The mean profile of a run, as CSV.
std::unique_ptr<Sink> open_profile_writer(const std::filesystem::path& path);

/// A `.npy` mask of the hot pixels. Its finish() throws if the frames allow no mask.
std::unique_ptr<Sink> open_hot_mask_writer(const std::filesystem::path& path);

/// The median cell of a run that indexes, as a CrystFEL `.cell` file.
std::unique_ptr<Sink> open_cell_writer(const std::filesystem::path& path);

/// The crystals of a grid scan, as JSON.
std::unique_ptr<Sink> open_centring_writer(const std::filesystem::path& path, const Grid& grid);

/// The first frame of a run with its spots, as PNG.
std::unique_ptr<Sink> open_picture_writer(const std::filesystem::path& path);

}  // namespace braggart
#pragma GCC visibility pop
