#include <fmt/format.h>

#include "braggart/sink.hpp"
#include "write/output_file.hpp"

namespace braggart {
namespace {

/// The profile of all frames together, on the rings of the first.
class ProfileCsv final : public Sink {
 public:
  explicit ProfileCsv(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] Needs needs() const override { return {.profile = Need::always}; }

  void on_frame(const FrameRecord& record) override {
    if (!record.profile) return;
    const Profile& profile = *record.profile;
    if (frames_++ == 0) ring_width_ = profile.ring_width;
    const double stretch = ring_width_ > 0 ? profile.ring_width / ring_width_ : 1;
    for (std::size_t i = 0; i < profile.rings.size(); ++i) {
      const auto place = static_cast<std::size_t>((static_cast<double>(i) + 0.5) * stretch);
      if (place >= rings_.size()) rings_.resize(place + 1);
      const ProfileRing& ring = profile.rings[i];
      ProfileRing& total = rings_[place];
      total.pixels += ring.pixels;
      total.sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(total.sum) + ring.sum);
      total.weight += ring.weight;
      total.corrected += ring.corrected;
      total.corrected_squares += ring.corrected_squares;
    }
  }

  void finish() override {
    std::string text = "q,mean,spread,n_pixels,sum_signal,sum_normalization\n";
    for (double centre = 0.5; const ProfileRing& ring : rings_) {
      text += fmt::format("{:.9g},{:.9g},{:.9g},{},{},{:.10g}\n",
                          ring_width_ > 0 ? centre * ring_width_ : centre - 0.5, ring.mean(),
                          ring.spread(), ring.pixels, ring.sum, ring.weight);
      ++centre;
    }
    file_.write(text);
    file_.commit();
  }

 private:
  ReplacingFile file_;
  std::size_t frames_ = 0;
  double ring_width_ = 0;
  std::vector<ProfileRing> rings_;
};

}  // namespace

std::unique_ptr<Sink> open_profile_writer(const std::filesystem::path& path) {
  return std::make_unique<ProfileCsv>(path);
}

}  // namespace braggart
