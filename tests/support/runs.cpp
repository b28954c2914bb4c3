#include "support/runs.hpp"

#include <cstdlib>
#include <fstream>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "io/input_file.hpp"

namespace braggart::test {

Outcome::Outcome(const Source& source, const Settings& settings, const Execution& execution) {
  summary = find(source, settings, std::vector<Sink*>{this}, execution);
}

void Outcome::on_spots(const std::shared_ptr<const SpotList>& list) {
  spots.insert(spots.end(), list->spots.begin(), list->spots.end());
  sweeps.resize(spots.size(), list->sweep);
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "braggart-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("cannot make a folder: {}", system_cause());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view bytes) {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path(name);
}

std::string read_file(const std::filesystem::path& path) {
  const auto stream = open_input(path);
  std::string bytes;
  while (append(*stream, bytes, 1 << 16) > 0) {
  }
  return bytes;
}

std::vector<std::vector<double>> parse_table(std::string_view text) {
  std::vector<std::vector<double>> rows;
  for (const std::string_view line : split(text.substr(text.find('\n')), "\r\n")) {
    rows.emplace_back();
    for (const std::string_view field : split(line, ","))
      rows.back().push_back(std::stod(std::string(field)));
  }
  return rows;
}

std::filesystem::path data_folder() {
  const char* folder = std::getenv("BRAGGART_TEST_DATA");
  return folder != nullptr ? folder : "../shared/data";
}

void require_data() {
  if (std::filesystem::exists(data_folder() / "images/expected.json")) return;
  if (std::getenv("CI") != nullptr) FAIL() << "the reference answers are not in " << data_folder();
  GTEST_SKIP() << "the reference answers are not in " << data_folder()
               << "; set BRAGGART_TEST_DATA";
}

testing::AssertionResult fails_with(const std::function<void()>& function, std::string_view part) {
  try {
    function();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(part) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace braggart::test
