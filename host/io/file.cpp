#include "host/io/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "gaussid/error.h"

namespace gaussid {

File::File(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {
  if (descriptor < 0) fail();
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

// Without O_NONBLOCK, a named pipe among the images would stop the job for good.
File File::open(const std::string& path) { return {path, ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)}; }

File File::open_for_writing(const std::string& path) {
  return {path, ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
}

File File::scratch() {
  std::string path = fs::temp_directory_path() / "gaussid-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  File file(path + " (set TMPDIR to move it)", descriptor);
  unlink(path.c_str());
  return file;
}

void File::fail() const { throw Error(fmt::format("{}: {}", path_, std::generic_category().message(errno))); }

Index File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail();
  return status.st_size;
}

Index File::read_some(Index offset, void* out, Index bytes) const {
  Index done = 0;
  while (done < bytes) {
    const Index count = pread(descriptor_, static_cast<char*>(out) + done, bytes - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail();
    done += std::max<Index>(count, 0);
  }
  return done;
}

void File::read(Index offset, void* out, Index bytes) const {
  if (read_some(offset, out, bytes) < bytes) throw Error(fmt::format("{}: the file ends early", path_));
}

void File::write(Index offset, const void* data, Index bytes) const {
  for (Index done = 0; done < bytes;) {
    const Index count = pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, offset + done);
    if (count < 0 && errno != EINTR) fail();
    done += std::max<Index>(count, 0);
  }
}

void File::resize(Index bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) fail();
}

void File::start_flush(Index offset, Index bytes) const {
  sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

void File::sync() const {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail();
}

bool File::try_lock() const {
  // Some cluster file systems have no locks, and must still be usable.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  struct stat opened {
  }, named{};
  return fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

std::string read_file(const std::string& path) {
  const File file = File::open(path);
  std::string bytes(file.size(), '\0');
  file.read(0, bytes.data(), std::ssize(bytes));
  return bytes;
}

std::string read_start(const std::string& path, Index bytes) {
  std::string start(bytes, '\0');
  start.resize(File::open(path).read_some(0, start.data(), bytes));
  return start;
}

void replace_file(const fs::path& path, const std::function<void(const File&)>& write) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path)), folder = target.parent_path();
  fs::create_directories(folder);
  const fs::path draft = folder / fmt::format(".{}.partial", target.filename().string());
  const File file = File::open_for_writing(draft);
  if (!file.try_lock()) throw Error(fmt::format("{}: another process is writing it", path.string()));
  try {
    file.resize(0);
    write(file);
    file.sync();
    fs::rename(draft, target);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  File::open(folder).sync();
}

std::uint64_t file_stamp(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return 0;
  const std::int64_t facts[] = {status.st_size,         status.st_mtim.tv_sec,
                                status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                status.st_ctim.tv_nsec, static_cast<std::int64_t>(status.st_ino)};
  return checksum(facts, sizeof facts);
}

std::string absolute_path(const fs::path& path) {
  fs::path result;
  for (const fs::path& part : fs::absolute(path)) {
    if (part == "..") {
      result = (fs::is_symlink(result) ? fs::weakly_canonical(result) : result).parent_path();
    } else if (part != "." && !part.empty()) {
      result /= part;
    }
  }
  return result;
}

std::uint64_t checksum(const void* data, std::size_t bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(data, bytes, seed);
}

}  // namespace gaussid
