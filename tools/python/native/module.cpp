// gaussid._core: the errors, the options and the program's commands.

#include "gaussid/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"
#include "tools/python/native/call.h"
#include "tools/python/native/keywords.h"

namespace gaussid::python {
namespace {

void raise_as(const char* type, std::string_view message) {
  PyErr_SetObject(nb::module_::import_("gaussid._errors").attr(type).ptr(), to_python(message).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const OptionError& failure) {
    raise_as("OptionError", failure.what());
  } catch (const ImageError& failure) {
    raise_as("ImageError", failure.what());
  } catch (const Error& failure) {
    raise_as("Error", failure.what());
  } catch (const std::filesystem::filesystem_error& failure) {
    raise_as("Error", failure.path1().string() + ": " + failure.code().message());
  }
}

/// The output, and the message if the command failed after making it.
nb::tuple execute(const nb::list& words) {
  Arguments arguments = cli::parse_arguments(all_from_python(words));
  arguments.job.compute.monitor = cli::terminal_monitor();
  const cli::Outcome outcome = call(arguments, cli::execute);
  return nb::make_tuple(nb::bytes(outcome.output.data(), outcome.output.size()), to_python(outcome.failure));
}

}  // namespace
}  // namespace gaussid::python

NB_MODULE(_core, module) {  // NOLINT
  using namespace gaussid;
  using namespace gaussid::python;
  nb::set_leak_warnings(false);  // Other packages' caches keep objects past the interpreter's end.
  nb::register_exception_translator(translate);
  module.attr("version") = GAUSSID_VERSION;

  const nb::class_<Arguments> base(module, "Arguments");
  nb::class_<Keywords, Arguments>(module, "Options")
      .def("__init__", [](Keywords* self, const nb::list& groups, const nb::list& words) {
        new (self) Keywords(parse_options(all_from_python(groups), all_from_python(words)));
      });
  module.def("execute", python::execute);
  module.def("run_program", [](const nb::list& words) { return cli::run_program(all_from_python(words)); });

  bind_datasets(module);
  bind_models(module);
  bind_matching(module);
  bind_gallery(module);
  bind_device(module);
  bind_spd(module);
}
