// Prints the seconds that a command's library calls take in a process that is running already: gaussid_time_command
// WORD...

#include <fmt/core.h>

#include "host/core/stopwatch.h"
#include "tools/cli/commands.h"

int main(int count, char** words) {
  using namespace gaussid;
  try {
    const cli::Arguments arguments = cli::parse_arguments({words + 1, words + count});
    const Stopwatch watch;
    const cli::Outcome outcome = cli::execute(arguments);
    fmt::print("{}\n", watch.seconds());
    return outcome.status;
  } catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
  }
}
