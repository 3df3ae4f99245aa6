#include "tools/cli/commands.h"

#include <malloc.h>

#include <csignal>

#include "tools/cli/terminal.h"

namespace gaussid::cli {

void add_commands(Program& program) {
  add_run(program);
  add_extract(program);
  add_train(program);
  add_evaluate(program);
  add_gallery(program);
  program.add_parent("fuse", "Combine matchers by ranks or scores, or visible and thermal images");
  add_fuse(program);
  add_fuse_images(program);
  add_pictures(program);
  add_study(program);
  add_check(program);
  add_bench(program);
  add_info(program);
  add_synthesize(program);
}

Outcome execute(const Arguments& arguments) {
  validate(arguments.split);
  if (arguments.match.rerank) validate(*arguments.match.rerank);
  const std::optional<ThreadLimit> limit =
      arguments.threads ? std::optional(ThreadLimit(*arguments.threads)) : std::nullopt;
  return arguments.command(arguments);
}

int run_program(std::vector<std::string> words) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails a write, as a full disk does.
  // Else glibc returns each image's buffers to the system, and the next image faults them in again.
  mallopt(M_MMAP_THRESHOLD, 24 << 20);
  mallopt(M_TRIM_THRESHOLD, 48 << 20);
  try {
    Arguments arguments = parse_arguments(std::move(words));
    arguments.job.compute.monitor = terminal_monitor();
    const Outcome outcome = execute(arguments);
    if (std::fputs(outcome.output.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
      throw Error("cannot write to the standard output");
    }
    if (outcome.status == kFailed) say(outcome.failure);
    return outcome.status;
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

}  // namespace gaussid::cli
