/// miniCBF and full CBF files of one frame.
#pragma once

#include "braggart/frame.hpp"
#include "read/input_file.hpp"

namespace braggart::cbf {

/// `verify` also checks the data against its Content-MD5, where there is one.
Frame read(ByteStream& stream, FrameBuffer& buffer, bool verify);

}  // namespace braggart::cbf
