#include "tools/python/native/call.h"

#include <unistd.h>

#include <mutex>

#include "host/core/parallel.h"
#include "host/core/stopwatch.h"

namespace gaussid::python {
namespace {

/// Runs Python's signal handlers now and then, and keeps what one of them raised.
class Signals {
 public:
  bool raised() {
    // Taking the GIL can mean waiting for another thread.
    constexpr double kSecondsBetweenLooks = 0.1;
    if (!on_main_thread_ || since_look_.seconds() < kSecondsBetweenLooks) return false;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) raised_ = std::make_exception_ptr(nb::python_error());
    since_look_ = {};
    return raised_ != nullptr;
  }

  void rethrow() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  bool on_main_thread_ = gettid() == getpid();  ///< Python handles signals on no other.
  Stopwatch since_look_;
  std::exception_ptr raised_;
};

}  // namespace

void run_call(Arguments arguments, const std::function<void(const Arguments&)>& work) {
  std::vector<std::string> notices;
  std::mutex mutex;
  arguments.job.compute.monitor.on_notice = [&](const std::string& notice) {
    const std::lock_guard lock(mutex);
    notices.push_back(notice);
  };
  Signals signals;
  try {
    const nb::gil_scoped_release released;
    const Cancellation cancellation([&] { return signals.raised(); });
    const auto limit = arguments.threads ? std::optional(ThreadLimit(*arguments.threads)) : std::nullopt;
    work(arguments);
  } catch (...) {
    signals.rethrow();
    throw;
  }
  for (const std::string& notice : notices) {
    nb::module_::import_("gaussid._native").attr("warn")(to_python(notice));
  }
}

Arguments with_inputs(Arguments arguments, const nb::list& paths) {
  for (const nb::handle path : paths) arguments.inputs.emplace_back(from_python(path));
  return arguments;
}

Strided strided(const HostArray& array) {
  Strided view{std::make_shared<HostArray>(array), array.data(), array.dtype().bits};
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    view.shape.at(axis) = static_cast<Index>(array.shape(axis));
    view.steps.at(axis) = array.stride(axis);
  }
  return view;
}

nb::str to_python(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text));
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string from_python(nb::handle text) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(text.ptr(), &encoded) == 0) throw nb::python_error();
  const auto bytes = nb::steal<nb::bytes>(encoded);
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> all_from_python(const nb::list& texts) {
  std::vector<std::string> all;
  all.reserve(texts.size());
  for (const nb::handle text : texts) all.push_back(from_python(text));
  return all;
}

}  // namespace gaussid::python
