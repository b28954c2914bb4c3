/// \file
/// The exceptions that braggart throws.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace braggart {

/// Something could not be done. The message says what, where, and what helps.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A setting makes no sense, whatever the input.
class SettingError : public Error {
 public:
  using Error::Error;
};

/// A GPU is missing or has failed. No frame is to blame.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace braggart
#pragma GCC visibility pop
