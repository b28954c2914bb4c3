// The frames that are hits, as a list of events for CrystFEL.

#include "base/fail.hpp"
#include "files/any_file.hpp"
#include "files/writers.hpp"
#include "io/output_file.hpp"

namespace braggart {
namespace {

class HitList final : public Sink {
 public:
  explicit HitList(const std::filesystem::path& path) : file_(path) {}

  void on_start(const RunStart& start) override { options_ = start.source; }

  void on_frame(const FrameRecord& record) override {
    constexpr std::size_t worth_a_write = 1 << 16;
    if (!record.hit) return;
    if (record.name.file != last_file_) turn_to(record);
    text_ += name_;
    if (const std::string event = event_of(record.name); !event.empty()) text_ += ' ' + event;
    text_ += '\n';
    if (text_.size() >= worth_a_write) file_.write(std::exchange(text_, {}));
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {file_.path()}; }

  void finish() override {
    file_.write(text_);
    file_.commit();
  }

 private:
  void turn_to(const FrameRecord& record) {
    last_file_ = record.name.file;
    name_ = last_file_;  // with any ::/path, without which another data set would be read
    first_image_.reset();
    if (!std::filesystem::is_regular_file(split_selector(name_).first) ||
        name_.find_first_of("\r\n") != std::string::npos)
      fail("{}: a list can name only frames that are in files, and '{}' is no name for it",
           file_.path().string(), name_);
    // CrystFEL would take such a line for a comment.
    if (name_.starts_with('#') || name_.starts_with(';')) name_.insert(0, "./");
    if (!record.name.event.empty() || holds_one_frame(last_file_)) return;
    if (const std::unique_ptr<Stack> stack = open_stack(last_file_, options_))
      first_image_ = stack->first_image();
  }

  /// An event counts the frames of its file from 0, whatever their image numbers are.
  [[nodiscard]] std::string event_of(const FrameName& name) const {
    if (first_image_) return fmt::format("//{}", name.image - *first_image_);
    return name.event == "//" ? "" : name.event;
  }

  ReplacingFile file_;
  SourceOptions options_;
  std::string text_;
  std::string last_file_;
  std::string name_;                         ///< Of that file, as the list has it.
  std::optional<std::int64_t> first_image_;  ///< Of that file, if it holds several frames.
};

}  // namespace

std::unique_ptr<Sink> open_hit_list(const std::filesystem::path& path) {
  return std::make_unique<HitList>(path);
}

}  // namespace braggart
