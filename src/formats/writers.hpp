/// One writer a format.
#pragma once

#include "braggart/grid.hpp"
#include "braggart/writers.hpp"

namespace braggart {

std::unique_ptr<Sink> open_spot_csv(const std::filesystem::path& path);
std::unique_ptr<Sink> open_frame_jsonl(const std::filesystem::path& path, bool is_growing);
std::unique_ptr<Sink> open_results_h5(const std::filesystem::path& path);
std::unique_ptr<Sink> open_refl(const std::filesystem::path& path, bool shoeboxes);
std::unique_ptr<Sink> open_cxi(const std::filesystem::path& path, const WriterOptions& options);
std::unique_ptr<Sink> open_spot_xds(const std::filesystem::path& path);

/// These two are for a run that indexes. In such a run, open_refl() writes the table of this
/// list.
std::unique_ptr<Sink> open_indexed_expt(const std::filesystem::path& path);
/// `cxi` is the name by which CrystFEL will know the frames, and `hits_only` is as for that file.
std::unique_ptr<Sink> open_crystfel_solutions(const std::filesystem::path& path,
                                              const std::filesystem::path& cxi, bool hits_only);

std::unique_ptr<Sink> open_report(const std::filesystem::path& path,
                                  const std::optional<Grid>& grid);

}  // namespace braggart
