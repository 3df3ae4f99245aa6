#include "tools/cli/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "host/core/text.h"
#include "tools/cli/commands.h"

namespace gaussid::cli {

std::pair<int, int> number_pair(std::string_view text, char separator, const char* form) {
  const std::size_t at = lowercase(text).find(separator);
  const auto first = whole_number(text.substr(0, at)), second = whole_number(text.substr(at + 1));
  constexpr Index kLargest = std::numeric_limits<int>::max();
  if (at == std::string_view::npos || !first || !second || std::min(*first, *second) < 0 ||
      std::max(*first, *second) > kLargest) {
    throw OptionError(fmt::format("'{}' is not of the form {}", text, form));
  }
  return {static_cast<int>(*first), static_cast<int>(*second)};
}

std::vector<std::string> comma_list(const std::string& text) { return CLI::detail::split(text, ','); }

Options& Options::inputs(const char* name, const char* help, int least, int most) {
  if (app_ == nullptr) return *this;
  const auto take = [&a = a_](const std::vector<std::string>& paths) { a.inputs.assign(paths.begin(), paths.end()); };
  app_->add_option_function<std::vector<std::string>>(name, take, help)
      ->expected(std::max(least, 1), most)
      ->required(least > 0)
      ->type_name("");
  return *this;
}

Options& Options::output(const char* help) {
  if (app_ != nullptr) app_->add_option("-o,--output", a_.output, help)->required()->type_name("PATH");
  return *this;
}

Options& Options::group(const char* heading) {
  group_ = heading;
  return *this;
}

template <class T>
Options& Options::on(const std::string& name, const std::string& type, const std::string& help,
                     std::function<void(const T&)> take) {
  if (app_ == nullptr) return *this;
  const auto named = [name, take = std::move(take)](const T& given) {
    try {
      take(given);
    } catch (const OptionError& failure) {
      throw OptionError(fmt::format("{}: {}", name, failure.what()));
    }
  };
  app_->add_option_function<T>(name, named, help)->type_name(type)->group(group_)->take_last();
  return *this;
}

template Options& Options::on(const std::string&, const std::string&, const std::string&,
                              std::function<void(const std::string&)>);
template Options& Options::on(const std::string&, const std::string&, const std::string&,
                              std::function<void(const int&)>);
template Options& Options::on(const std::string&, const std::string&, const std::string&,
                              std::function<void(const std::uint64_t&)>);
template Options& Options::on(const std::string&, const std::string&, const std::string&,
                              std::function<void(const double&)>);

Options& Options::flag(const std::string& name, const char* help, const std::function<void(bool)>& take) {
  if (app_ == nullptr) return *this;
  app_->add_flag_function(
          name, [take](std::int64_t count) { take(count > 0); }, help)
      ->group(group_);
  return *this;
}

Options Program::add(std::function<Outcome(const Arguments&)> command, const std::string& name, const char* summary,
                     const char* example) {
  const std::size_t space = name.find(' ');
  CLI::App& parent = space == std::string::npos ? app_ : *app_.get_subcommand(name.substr(0, space));
  CLI::App& app = *parent.add_subcommand(name.substr(space + 1), summary);
  app.footer(fmt::format("Example:\n  gaussid {} {}", name, example));
  app.callback([&a = arguments, command = std::move(command)] { a.command = command; });
  app.add_flag_callback(
      "--json", [&a = arguments] { a.format = Format::json; }, "Print one JSON object");
  const bool named = std::count(words_.begin(), words_.end(), app.get_name()) > 0;
  return {named ? &app : nullptr, arguments};
}

void Program::add_parent(const char* name, const char* summary) {
  app_.add_subcommand(name, summary)->require_subcommand(1);
}

Arguments parse_arguments(std::vector<std::string> words) {
  Arguments arguments;
  CLI::App app("Tells who is in an image: descriptors of persons and faces, a learned metric, and scores.", "gaussid");
  app.set_version_flag("--version", "gaussid " GAUSSID_VERSION);
  app.footer("Example:\n  gaussid run VIPeR\n\nEach command has its own --help.");
  app.require_subcommand(0, 1);
  Program program(app, arguments, words);
  add_commands(program);
  try {
    for (std::string& word : words) {
      // CLI11 would take a file's name in brackets for a list.
      std::error_code ignored;
      if (word.starts_with('[') && word.ends_with(']') && std::filesystem::exists(word, ignored)) word.insert(0, "./");
    }
    std::reverse(words.begin(), words.end());  // As CLI11 takes them.
    app.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app.exit(request, help);
    return {[text = help.str()](const Arguments&) { return Outcome{text}; }};
  } catch (const CLI::ParseError& failure) {
    throw OptionError(fmt::format("{}; see --help", failure.what()));
  }
  if (!arguments.command) throw OptionError("a command is needed; see gaussid --help");
  return arguments;
}

}  // namespace gaussid::cli
