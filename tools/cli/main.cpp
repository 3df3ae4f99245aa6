#include <csignal>

#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

int main(int count, char** words) {
  using namespace gaussid;
  using namespace gaussid::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails a write, as a full disk does.
  try {
    Arguments arguments = parse_arguments(count, words);
    if (arguments.command == nullptr) return kDone;
    validate(arguments.split);
    if (arguments.match.rerank) validate(*arguments.match.rerank);
    const std::optional<ThreadLimit> limit =
        arguments.threads ? std::optional(ThreadLimit(*arguments.threads)) : std::nullopt;
    arguments.job.compute.monitor = terminal_monitor();
    return arguments.command(arguments);
  } catch (const OptionError& failure) {
    say(failure.what());
    return kWrongUsage;
  } catch (const std::filesystem::filesystem_error& failure) {
    say(failure.path1().string() + ": " + failure.code().message());
  } catch (const std::bad_alloc&) {
    say("out of memory");
  } catch (const std::exception& failure) {
    say(failure.what());
  }
  return kFailed;
}
