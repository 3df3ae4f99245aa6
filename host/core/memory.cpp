#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "gaussid/error.h"
#include "gaussid/matrix.h"

namespace gaussid::detail {

std::shared_ptr<void> allocate_zeroed(Index rows, Index cols, std::size_t element_bytes) {
  constexpr std::size_t kAlignment = 64;
  // Below this, malloc recycles a batch's buffers instead of faulting in new pages each time.
  constexpr std::size_t kLarge = 24 << 20;
  const double wanted = static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(element_bytes);
  if (wanted == 0) return nullptr;
  if (wanted > 0 && wanted < 1e15) {
    const std::size_t bytes = (static_cast<std::size_t>(wanted) + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes < kLarge) {
      void* memory = std::aligned_alloc(kAlignment, bytes);
      if (memory != nullptr) return {std::memset(memory, 0, bytes), std::free};
    } else if (void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
               pages != MAP_FAILED) {
      // Fresh pages are zero, and go back to the system when freed. Huge ones take far fewer faults.
      madvise(pages, bytes, MADV_HUGEPAGE);
      return {pages, [bytes](void* start) { munmap(start, bytes); }};
    }
  }
  throw Error(fmt::format("out of memory for a {} x {} matrix ({:.1f} GiB)", rows, cols, wanted / (1 << 30)));
}

}  // namespace gaussid::detail
