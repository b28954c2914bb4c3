#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <random>
#include <tuple>

#include "base/fail.hpp"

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

fs::path replaceable(fs::path path, OutputKind kind) {
  check_replaceable(path, kind);
  return path;
}

/// A result that was private stays so.
void inherit_permissions(const fs::path& earlier, const Descriptor& file) {
  if (const fs::file_status status = status_of(earlier); fs::is_regular_file(status))
    fchmod(file.get(), static_cast<mode_t>(status.permissions() & fs::perms::all));
}

}  // namespace

ReplacingFile::ReplacingFile(fs::path path, OutputKind kind)
    : path_(replaceable(std::move(path), kind)),
      kind_(kind),
      target_(fs::is_regular_file(status_of(path_)) ? fs::canonical(path_) : path_),
      temporary_(temporary_for(target_)),
      file_(temporary_.empty() ? open_to_write(target_, O_WRONLY)
                               : open_to_write(temporary_, O_RDWR | O_EXCL)) {
  if (!file_) cannot_write(path_);
  inherit_permissions(target_, file_);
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

/// Another program may have taken the name during the run. Then neither file is lost.
void ReplacingFile::check_target() try {
  check_replaceable(target_, kind_);
} catch (const SettingError& error) {
  fail("{}. The new result is in {}", error.what(), std::exchange(temporary_, {}).string());
}

void ReplacingFile::commit() {
  if (!temporary_.empty() && fdatasync(file_.get()) != 0) cannot_write(path_);
  if (!file_.close()) cannot_write(path_);
  if (temporary_.empty()) return;
  check_target();
  if (rename(temporary_.c_str(), target_.c_str()) != 0) cannot_write(path_);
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
  read_back([&](std::string_view piece) { file.write(piece); });
}

void ScratchFile::read_back(const std::function<void(std::string_view)>& take) {
  std::string piece;
  for (std::size_t done = 0; done < size_; done += piece.size()) {
    piece.resize(std::min<std::size_t>(size_ - done, 1 << 20));
    if (file_.read_at(done, std::as_writable_bytes(std::span(piece))) < piece.size())
      cannot_write(owner_, "a scratch file was cut short");
    take(piece);
  }
  file_.close();
}

LineFile::LineFile(fs::path path)
    : path_(replaceable(std::move(path), OutputKind::results)),
      is_new_(!fs::exists(status_of(path_))),
      file_(open_to_write(path_, O_WRONLY)) {
  if (!file_) cannot_write(path_);
}

LineFile::~LineFile() {
  if (is_new_ && file_ && size_ == 0) unlink(path_.c_str());
}

void LineFile::write(std::string_view lines) {
  if (!earlier_) {
    earlier_.emplace(path_, EarlierFile::Method::copy);
    std::ignore = ftruncate(file_.get(), 0);  // it fails, and need not work, for a pipe
  }
  if (!write_all(file_, lines)) {
    const std::string cause = system_cause();
    std::ignore = ftruncate(file_.get(), size_);
    cannot_write(path_, cause);
  }
  size_ += static_cast<off_t>(lines.size());
}

void LineFile::commit() {
  if (!file_.close()) cannot_write(path_);
  if (earlier_) earlier_->discard();
}

}  // namespace braggart
