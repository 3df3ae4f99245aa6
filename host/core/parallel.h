#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "gaussid/matrix.h"

namespace gaussid {

struct Range {
  Index first = 0, count = 0;

  Index end() const { return first + count; }
};

/// How many pieces of at most `size` cover `total`.
inline Index pieces(Index total, Index size) { return (total + size - 1) / size; }

/// Piece `index` of `count` nearly equal ones.
inline Range even_piece(Index total, Index count, Index index) {
  const Index first = total * index / count;
  return {first, total * (index + 1) / count - first};
}

/// Not a std::exception, so that no handler of failures takes it for one.
struct Cancelled {};

/// While it lives, the parallel loops that its thread starts, and those within them, throw Cancelled in place of their
/// next body once `wanted` has returned true. `wanted` is called often, and only on that thread.
class Cancellation {
 public:
  explicit Cancellation(std::function<bool()> wanted);
  ~Cancellation();
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;

  void check();

 private:
  std::function<bool()> wanted_;
  Cancellation* outer_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> cancelled_ = false;
};

/// Calls body(i) for i in [0, count) on all threads, starting them in order. Calls may nest; a thread never has two
/// bodies of one call under way, so memory is bounded by the threads. Rethrows the failure with the lowest index.
void parallel_for(Index count, const std::function<void(Index)>& body);

/// The same over consecutive ranges of `size`.
inline void parallel_ranges(Index total, Index size, const std::function<void(Range)>& body) {
  parallel_for(pieces(total, size), [&](Index i) { body({i * size, std::min(size, total - i * size)}); });
}

}  // namespace gaussid
