#include "formats/results/centring.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "braggart/sink.hpp"
#include "braggart/writers.hpp"
#include "io/output_file.hpp"

namespace braggart {
namespace {

class CentringFile final : public Sink {
 public:
  CentringFile(const std::filesystem::path& path, const Grid& grid) : scan_(grid), file_(path) {}

  [[nodiscard]] Needs needs() const override { return {.kept_spots = true}; }
  void on_frame(const FrameRecord& record) override { scan_.add(record); }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    const Grid& grid = scan_.grid();
    Json json = centring_json(scan_, scan_.crystals());
    const auto add_map = [&](const char* key, const auto& value_of) {
      for (std::size_t place = 0; place < grid.frames(); ++place) {
        const std::size_t row = place / grid.nx;
        const bool is_second = std::cmp_greater_equal(row, grid.ny);
        json[key][is_second ? 1 : 0][row - (is_second ? grid.ny : 0)].push_back(value_of(place));
      }
    };
    add_map("spots", [&](std::size_t place) { return scan_.spots()[place]; });
    add_map("quality", [&](std::size_t place) { return std::round(scan_.cell(place).quality()); });
    add_map("missing", [&](std::size_t place) { return scan_.cell(place).is_missing; });
    file_.write(json_text(json) + '\n');
    file_.commit();
  }

 private:
  GridScan scan_;
  ReplacingFile file_;
};

Json view_json(const CrystalView& view) {
  Json json{{"best_image", view.best.image}, {"best_file", view.best.file}};
  for (const MotorPosition& motor : view.motors) json["motors_um"][motor.name] = motor.micrometres;
  return json;
}

}  // namespace

Json centring_json(const GridScan& scan, std::span<const Crystal> crystals) {
  const Grid& grid = scan.grid();
  const auto vector = [&](const auto& value) {
    return grid.nz > 0 ? Json{value.x, value.y, value.z} : Json{value.x, value.y};
  };
  Json json{{"grid", vector(Voxel{grid.nx, grid.ny, grid.nz})},
            {"snake", grid.snake},
            {"vertical", grid.vertical},
            {"multi_sample", grid.multi_sample},
            {"min_spots", grid.min_spots},
            {"status", crystals.empty() ? "no crystal found" : "ok"},
            {"lost_frames", scan.lost_frames()},
            {"crystals", Json::array()}};
  if (grid.step) json["step_um"] = vector(*grid.step);
  for (int rank = 1; const auto& [centre, begin, end, peak, cells, total, views] : crystals) {
    const Voxel size{end.x - begin.x, end.y - begin.y, end.z - begin.z};
    Json& crystal = json["crystals"].emplace_back(Json{{"rank", rank++},
                                                       {"centre", vector(centre)},
                                                       {"size", vector(size)},
                                                       {"box", {vector(begin), vector(end)}},
                                                       {"peak", vector(peak)},
                                                       {"cells", cells},
                                                       {"total", total}});
    if (const std::optional<Vec3> step = grid.step) {
      const auto in_micrometres = [&](const auto& cells_along) {
        return vector(Vec3{cells_along.x * step->x, cells_along.y * step->y,
                           static_cast<double>(cells_along.z) * step->z});
      };
      crystal["centre_um"] = in_micrometres(centre);
      crystal["size_um"] = in_micrometres(size);
    }
    crystal.update(view_json(views.at(0)));
    if (views.size() > 1) crystal["second_scan"] = view_json(views[1]);
  }
  return json;
}

std::unique_ptr<Sink> open_centring_writer(const std::filesystem::path& path, const Grid& grid) {
  if (!lower_case(path.string()).ends_with(".json"))
    fail<SettingError>("{} writes JSON, so {} must end in .json", option("centring"),
                       path.string());
  return std::make_unique<CentringFile>(path, grid);
}

}  // namespace braggart
