#include "write/output_file.hpp"

#include <fcntl.h>

#include <random>
#include <tuple>

#include "core/fail.hpp"

namespace braggart {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, const std::string& cause = system_cause()) {
  fail("{}: cannot write: {}", path.string(), cause);
}

int open_to_write(const fs::path& path, int flags) {
  return open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

fs::file_status status_of(const fs::path& path) {
  std::error_code ignored;  // opening the file will report it
  return fs::status(path, ignored);
}

fs::path temporary_for(const fs::path& target) {
  if (const fs::file_status status = status_of(target);
      fs::exists(status) && !fs::is_regular_file(status))
    return {};
  return target.parent_path() / fmt::format(".braggart-{:08x}.tmp", std::random_device()());
}

}  // namespace

ReplacingFile::ReplacingFile(fs::path path)
    : path_(std::move(path)),
      target_(fs::is_regular_file(status_of(path_)) ? fs::canonical(path_) : path_),
      temporary_(temporary_for(target_)),
      file_(temporary_.empty() ? open_to_write(target_, 0) : open_to_write(temporary_, O_EXCL)) {
  if (!file_) cannot_write(path_);
}

ReplacingFile::~ReplacingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void ReplacingFile::write(std::string_view bytes) {
  if (!write_all(file_, bytes)) cannot_write(path_);
}

void ReplacingFile::commit() {
  if (!temporary_.empty() && fdatasync(file_.get()) != 0) cannot_write(path_);
  if (!file_.close()) cannot_write(path_);
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) cannot_write(path_);
  temporary_.clear();
}

LineFile::LineFile(fs::path path)
    : path_(std::move(path)),
      is_new_(!fs::exists(status_of(path_))),
      file_(open_to_write(path_, 0)) {
  if (!file_) cannot_write(path_);
}

LineFile::~LineFile() {
  if (is_new_ && file_ && size_ == 0) unlink(path_.c_str());
}

void LineFile::write(std::string_view lines) {
  // Truncating fails, and need not work, for a pipe.
  if (size_ == 0) std::ignore = ftruncate(file_.get(), 0);
  if (!write_all(file_, lines)) {
    const std::string cause = system_cause();
    std::ignore = ftruncate(file_.get(), size_);
    cannot_write(path_, cause);
  }
  size_ += static_cast<off_t>(lines.size());
}

void LineFile::close() {
  if (!file_.close()) cannot_write(path_);
}

}  // namespace braggart
