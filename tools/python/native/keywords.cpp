#include "tools/python/native/keywords.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

namespace gaussid::python {
namespace {

using cli::Options;

void add_group(const std::string& group, Options& options, Keywords& arguments) {
  if (group == "descriptor") options.descriptor();
  if (group == "recipe") options.recipe();
  if (group == "seed") options.value("--seed", "N", arguments.split.seed, "");
  if (group == "dataset") options.dataset();
  if (group == "first_images") options.first_images();
  if (group == "matching") options.matching();
  if (group == "results")
    cli::add_save_scores(cli::add_result_options(options, arguments.match.scoring, arguments.report), arguments.match);
  if (group == "running") options.running();
}

std::string keyword_of(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

[[noreturn]] void refuse(const std::string& word, const CLI::App& app) {
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(keyword_of(option->get_lnames().front()));
  throw OptionError(fmt::format("there is no option {} here; there are {}",
                                keyword_of(word.substr(2, word.find('=') - 2)), fmt::join(known, ", ")));
}

}  // namespace

Keywords parse_options(const std::vector<std::string>& groups, std::vector<std::string> words) {
  Keywords arguments;
  if (words.empty()) return arguments;
  CLI::App app;
  app.set_help_flag();
  Options options(&app, arguments);
  for (const std::string& group : groups) add_group(group, options, arguments);
  for (const std::string& word : words) {
    if (app.get_option_no_throw(word.substr(0, word.find('='))) == nullptr) refuse(word, app);
  }
  try {
    std::reverse(words.begin(), words.end());  // As CLI11 takes them.
    app.parse(words);
  } catch (const CLI::ParseError& failure) {
    throw OptionError(failure.what());
  }
  return arguments;
}

}  // namespace gaussid::python
