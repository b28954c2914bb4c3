#include <fmt/format.h>

#include "analysis/mean_profile.hpp"
#include "braggart/sink.hpp"
#include "braggart/writers.hpp"
#include "io/output_file.hpp"

namespace braggart {
namespace {

/// The profile of all frames together, on the rings of the first.
class ProfileCsv final : public Sink {
 public:
  explicit ProfileCsv(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] Needs needs() const override { return {.profile = Need::always}; }

  void on_frame(const FrameRecord& record) override {
    if (record.profile) add_profile(*record.profile, total_);
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    std::string text = "q,mean,spread,n_pixels,sum_signal,sum_normalization\n";
    for (std::size_t index = 0; const ProfileRing& ring : total_.rings) {
      const std::string signal =
          ring.step == 1 ? fmt::to_string(ring.sum) : fmt::to_string(ring.signal());
      text += fmt::format("{:.9g},{:.9g},{:.9g},{},{},{:.10g}\n", position_of_ring(total_, index++),
                          ring.mean(), ring.spread(), ring.pixels, signal, ring.weight);
    }
    file_.write(text);
    file_.commit();
  }

 private:
  ReplacingFile file_;
  Profile total_;
};

}  // namespace

std::unique_ptr<Sink> open_profile_writer(const std::filesystem::path& path) {
  return std::make_unique<ProfileCsv>(path);
}

}  // namespace braggart
