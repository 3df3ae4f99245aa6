#include <sched.h>

#include "tools/cli/commands.h"

namespace {

// As it is loaded, OpenBLAS starts a thread for each core, whatever the CPU quota or --threads say, and they spin for a
// while. gaussid never uses them. No variable can be set that early, so it is shown one core until main() begins.
cpu_set_t all_cores;
bool narrowed = false;

void keep_to_one_core(int /*count*/, char** /*words*/, char** /*environment*/) {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  narrowed = sched_getaffinity(0, sizeof all_cores, &all_cores) == 0 && sched_setaffinity(0, sizeof one, &one) == 0;
}

__attribute__((section(".preinit_array"), used)) constexpr auto kBeforeLibraries = keep_to_one_core;

}  // namespace

int main(int count, char** words) {
  if (narrowed) sched_setaffinity(0, sizeof all_cores, &all_cores);
  return gaussid::cli::run_program({words + 1, words + count});
}
