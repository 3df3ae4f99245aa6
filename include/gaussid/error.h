#pragma once

#include <stdexcept>

namespace gaussid {

/// A failure whose message names the file or value, the cause and, where there is one, the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option value that is invalid whatever the data.
class OptionError : public Error {
 public:
  using Error::Error;
};

/// An image that cannot be read. Batch jobs may skip it.
class ImageError : public Error {
 public:
  using Error::Error;
};

}  // namespace gaussid
