#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "gaussid/matrix.h"

namespace gaussid {

namespace fs = std::filesystem;

/// An open file. Every failure throws Error with its path and the system's reason. Any thread may read and write.
class File {
 public:
  static File open(const std::string& path);
  /// Creates the file if need be, and keeps what it holds.
  static File open_for_writing(const std::string& path);
  /// In the temporary folder, and gone when closed.
  static File scratch();

  File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  Index size() const;

  /// Returns the bytes read, which are fewer only at the end of the file.
  Index read_some(Index offset, void* out, Index bytes) const;
  void read(Index offset, void* out, Index bytes) const;
  void write(Index offset, const void* data, Index bytes) const;
  void write(Index offset, std::string_view text) const { write(offset, text.data(), std::ssize(text)); }
  void resize(Index bytes) const;
  /// Starts writing that range to the disk, so that sync() has little left to wait for.
  void start_flush(Index offset, Index bytes) const;
  void sync() const;
  /// False if another process holds the lock, or has moved the file away since it was opened.
  bool try_lock() const;

 private:
  File(std::string path, int descriptor);
  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_;
};

std::string read_file(const std::string& path);

/// Up to that many bytes.
std::string read_start(const std::string& path, Index bytes);

/// Lets `write` fill a new file, which then takes the place of `path` in one step.
void replace_file(const fs::path& path, const std::function<void(const File&)>& write);

inline void replace_file(const fs::path& path, std::string_view text) {
  replace_file(path, [&](const File& file) { file.write(0, text); });
}

/// Changes with the file's size, times or inode. 0 if it is missing.
std::uint64_t file_stamp(const std::string& path);

/// Absolute, without dots or a final slash. Symbolic links keep their names.
std::string absolute_path(const fs::path& path);

std::uint64_t checksum(const void* data, std::size_t bytes, std::uint64_t seed = 0);

inline std::uint64_t checksum(std::string_view text, std::uint64_t seed = 0) {
  return checksum(text.data(), text.size(), seed);
}

}  // namespace gaussid
