#include "braggart/source.hpp"

#include "core/fail.hpp"
#include "read/cbf.hpp"
#include "read/file_list.hpp"

namespace braggart {
namespace {

/// A frame a file. No file is opened before its frame is asked for.
class FileSource final : public Source {
 public:
  FileSource(std::span<const std::string> inputs, const SourceOptions& options)
      : files_(inputs), verify_(options.verify) {
    files_.keep_images(options.first_image, options.last_image);
  }

  [[nodiscard]] std::size_t size() const override { return files_.size(); }
  [[nodiscard]] FrameName name(std::size_t index) const override { return files_[index]; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return files_.warnings(); }

  Frame read(std::size_t index, FrameBuffer& buffer) const override {
    return cbf::read(*open_input(files_[index].file), buffer, verify_);
  }

 private:
  FileList files_;
  bool verify_;
};

}  // namespace

std::unique_ptr<Source> open_source(std::span<const std::string> inputs,
                                    const SourceOptions& options) {
  if (options.first_image > options.last_image) {
    fail<SettingError>("--images must go from low to high, not {}:{}", options.first_image,
                       options.last_image);
  }
  return std::make_unique<FileSource>(inputs, options);
}

}  // namespace braggart
