#include "tools/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include "host/core/stopwatch.h"

namespace gaussid::cli {
namespace {

const char* erase_line() { return isatty(STDERR_FILENO) != 0 ? "\r\033[K" : ""; }

class ProgressLine {
 public:
  void operator()(std::string_view stage, Index done, Index total) {
    if (!started_) {
      *this = {};
      started_ = true;
      first_done_ = done;
    }
    const double seconds = watch_.seconds();
    if (done == total) {
      started_ = false;
      fmt::print(stderr, "{}", erase_line());
    } else if (seconds > shown_at_ + 0.2) {
      shown_at_ = seconds;
      const double rate = static_cast<double>(done - first_done_) / seconds;
      const auto left = static_cast<Index>(static_cast<double>(total - done) / rate);
      fmt::print(stderr, "{}{} {}/{}, {:.0f} images/s, {}:{:02} left", erase_line(), stage, done, total, rate,
                 left / 60, left % 60);
    }
  }

 private:
  Stopwatch watch_;
  bool started_ = false;
  Index first_done_ = 0;
  double shown_at_ = 0;
};

}  // namespace

void say(const std::string& message) {
  std::fputs(fmt::format("{}gaussid: {}\n", erase_line(), message).c_str(), stderr);
}

Monitor terminal_monitor() {
  Monitor monitor{say, nullptr};
  if (isatty(STDERR_FILENO) != 0) monitor.on_progress = ProgressLine();
  return monitor;
}

}  // namespace gaussid::cli
