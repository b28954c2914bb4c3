// The solutions that `indexamajig --indexing=file` takes, and the cell of the run.

#include <fmt/format.h>

#include <map>

#include "braggart/writers.hpp"
#include "crystal/cell_groups.hpp"
#include "formats/crystfel/geometry.hpp"
#include "formats/crystfel/lattice.hpp"
#include "formats/writers.hpp"
#include "geometry/matrix.hpp"
#include "io/output_file.hpp"

namespace braggart {
namespace {

class Solutions final : public Sink {
 public:
  Solutions(const std::filesystem::path& path, const std::filesystem::path& cxi, bool hits_only)
      : file_(path), cxi_(cxi.string()), hits_only_(hits_only) {}

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }
  void on_start(const RunStart& start) override { warn_ = start.warn; }

  void on_frame(const FrameRecord& record) override {
    constexpr std::size_t most_lattices = 16;
    constexpr std::size_t worth_writing = 1 << 16;
    if (record.error.empty() && record.header.oscillation.width != 0)
      warn_(fmt::format("{} has no lines for the frames of a sweep", file_.path().string()));
    if (hits_only_ && !record.hit) return;
    if (record.lattices.size() > most_lattices)
      warn_(fmt::format("CrystFEL takes only the first {} lattices of a frame", most_lattices));
    for (const Lattice& lattice : record.lattices) add_line(lattice);
    ++row_;
    if (held_.size() > worth_writing) file_.write(std::exchange(held_, {}));
  }

  void finish() override {
    file_.write(held_);
    file_.commit();
  }

 private:
  /// CrystFEL counts the spaces from the end of the line, so each must be single.
  void add_line(const Lattice& lattice) {
    constexpr double angstrom_per_nm = 10;
    const auto line = std::back_inserter(held_);
    fmt::format_to(line, "{} //{}", cxi_, row_);
    for (const int axis : {0, 1, 2}) {
      const auto [x, y, z] =
          in_crystfel(angstrom_per_nm * column(lattice.symmetric_a_matrix, axis));
      fmt::format_to(line, " {:.7f} {:.7f} {:.7f}", x, y, z);
    }
    std::string& code = codes_[lattice.space_group];
    if (code.empty()) code = cxi::lattice_code(crystal::space_group_named(lattice.space_group));
    fmt::format_to(line, " 0 0 {}\n", code);
  }

  ReplacingFile file_;
  std::string cxi_;
  bool hits_only_;
  std::size_t row_ = 0;
  std::string held_;
  std::map<std::string, std::string> codes_;
  std::function<void(const std::string&)> warn_ = RunStart().warn;
};

class CellFile final : public Sink {
 public:
  explicit CellFile(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }
  void on_start(const RunStart& start) override { warn_ = start.warn; }

  void on_spots(const std::shared_ptr<const SpotList>& list) override {
    constexpr std::size_t enough = 4096;
    if (lattices_.size() >= enough) return;
    lattices_.insert(lattices_.end(), list->lattices.begin(), list->lattices.end());
  }

  void finish() override {
    if (lattices_.empty()) {
      warn_(fmt::format("no lattice was found, so {} is not written", file_.path().string()));
      return;
    }
    file_.write(cxi::cell_file_text(crystal::group_lattices(lattices_).front().form));
    file_.commit();
  }

 private:
  ReplacingFile file_;
  std::vector<Lattice> lattices_;
  std::function<void(const std::string&)> warn_ = RunStart().warn;
};

}  // namespace

std::unique_ptr<Sink> open_crystfel_solutions(const std::filesystem::path& path,
                                              const std::filesystem::path& cxi, bool hits_only) {
  return std::make_unique<Solutions>(path, cxi, hits_only);
}

std::unique_ptr<Sink> open_cell_writer(const std::filesystem::path& path) {
  return std::make_unique<CellFile>(path);
}

}  // namespace braggart
