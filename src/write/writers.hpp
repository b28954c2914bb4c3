/// One writer a format.
#pragma once

#include "braggart/sink.hpp"

namespace braggart {

std::unique_ptr<Sink> open_spot_csv(const std::filesystem::path& path);
std::unique_ptr<Sink> open_frame_jsonl(const std::filesystem::path& path);

}  // namespace braggart
