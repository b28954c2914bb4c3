// Frames from a source of your own, for which files stand in here. Usage: receiver INPUT

#include <array>
#include <braggart/braggart.hpp>
#include <iostream>

namespace {

struct Printer : braggart::Sink {
  void on_frame(const braggart::FrameRecord& record) override {
    std::cout << braggart::to_json(record) << '\n';
  }
};

void receive(const braggart::Source& source) {
  Printer printer;
  braggart::Pipeline pipeline({}, std::array<braggart::Sink*, 1>{&printer});
  braggart::FrameBuffer buffer;
  for (std::size_t i = 0; i < source.size(); ++i) {
    const braggart::Frame frame = source.read(i, buffer);  // a header, and compressed bytes
    pipeline.push(source.name(i), frame);
  }
  pipeline.finish();
}

}  // namespace

int main(int argc, char** argv) try {
  receive(*braggart::open_source(std::vector<std::string>(argv + 1, argv + argc)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
