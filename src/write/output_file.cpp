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
  return open(path.c_str(), O_CREAT | O_CLOEXEC | flags, 0666);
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

fs::path temporary_in(const fs::path& folder) {
  return folder / fmt::format(".braggart-{:08x}.tmp", std::random_device()());
}

int open_nameless(const fs::path& folder) {
  const fs::path name = temporary_in(folder);
  const int file = open_to_write(name, O_RDWR | O_EXCL);
  if (file >= 0) unlink(name.c_str());
  return file;
}

fs::path temporary_for(const fs::path& target) {
  if (const fs::file_status status = status_of(target);
      fs::exists(status) && !fs::is_regular_file(status))
    return {};
  return temporary_in(target.parent_path());
}

}  // namespace

ReplacingFile::ReplacingFile(fs::path path)
    : path_(std::move(path)),
      target_(fs::is_regular_file(status_of(path_)) ? fs::canonical(path_) : path_),
      temporary_(temporary_for(target_)),
      file_(temporary_.empty() ? open_to_write(target_, O_WRONLY)
                               : open_to_write(temporary_, O_RDWR | O_EXCL)) {
  if (!file_) cannot_write(path_);
}

ReplacingFile::~ReplacingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

fs::path ReplacingFile::folder() const {
  return temporary_.empty() ? fs::temp_directory_path() : temporary_.parent_path();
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

ScratchFile::ScratchFile(const ReplacingFile& owner)
    : owner_(owner.path()), file_(open_nameless(owner.folder())) {
  if (!file_) cannot_write(owner_);
}

void ScratchFile::write(std::string_view bytes) {
  if (!write_all(file_, bytes)) cannot_write(owner_);
  size_ += bytes.size();
}

void ScratchFile::move_to(ReplacingFile& file) {
  std::string piece;
  for (std::size_t done = 0; done < size_; done += piece.size()) {
    piece.resize(std::min<std::size_t>(size_ - done, 1 << 20));
    if (file_.read_at(done, std::as_writable_bytes(std::span(piece))) < piece.size())
      cannot_write(owner_, "a scratch file was cut short");
    file.write(piece);
  }
  file_.close();
}

LineFile::LineFile(fs::path path)
    : path_(std::move(path)),
      is_new_(!fs::exists(status_of(path_))),
      file_(open_to_write(path_, O_WRONLY)) {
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

void LineFile::commit() {
  if (!file_.close()) cannot_write(path_);
}

}  // namespace braggart
