// From files to files. Usage: files INPUT OUTPUT

#include <array>
#include <braggart/braggart.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw braggart::SettingError("usage: files INPUT OUTPUT");
  const auto source = braggart::open_source(std::array<std::string, 1>{argv[1]});
  const auto writer = braggart::open_writer(argv[2]);
  const braggart::Summary summary = braggart::find(*source, {}, std::array{writer.get()});
  std::cout << summary.spots.kept << " spots\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
