#pragma once

// Declares commands and their options. CLI11 is slow to compile, and stays behind this.

#include "tools/cli/arguments.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace gaussid::cli {

inline constexpr int kAny = -1;
inline constexpr const char* kInputs =
    "Images, folders, CSV lists (path,identity,camera), feature folders, or .npy or .mat files";

/// Two whole numbers around a separator, as in 128x48.
std::pair<int, int> number_pair(std::string_view text, char separator, const char* form);

std::vector<std::string> comma_list(const std::string& text);

/// Adds options to one command.
class Options {
 public:
  /// Without a command, it declares nothing.
  Options(CLI::App* command, Arguments& arguments) : app_(command), a_(arguments) {}

  Options& inputs(const char* name, const char* help, int least, int most);
  Options& output(const char* help);

  /// The heading in the help of the options that follow.
  Options& group(const char* heading);

  /// T is std::string, int, std::uint64_t or double.
  template <class T>
  Options& on(const std::string& name, const std::string& type, const std::string& help,
              std::function<void(const T&)> take);

  template <class T>
  Options& value(const char* name, const char* type, T& target, const std::string& help) {
    return on<T>(name, type, help, [&target](const T& given) { target = given; });
  }

  template <class Enum>
  Options& choice(const char* name, const char* help, const std::function<void(Enum)>& take) {
    std::string names;
    for (const std::string_view spelling : names_of(Enum{})) (names += names.empty() ? "" : "|") += spelling;
    return on<std::string>(name, names, help, [take](const std::string& text) { take(parse<Enum>(text)); });
  }

  Options& flag(const std::string& name, const char* help, const std::function<void(bool)>& take);

  // The groups that several commands share.
  Options& descriptor();
  Options& recipe();
  Options& xqda();
  Options& dataset();
  Options& splitting();
  Options& first_images();
  Options& matching();
  Options& running();

 private:
  CLI::App* app_;
  Arguments& a_;
  std::string group_ = "Options";
};

class Program {
 public:
  /// Only the commands that `words` name get their options: declaring them all takes longer than a small job.
  Program(CLI::App& app, Arguments& shared, std::span<const std::string> words)
      : arguments(shared), app_(app), words_(words) {}

  /// A name of two words is a command within the first, which must have been added with add_parent.
  Options add(std::function<Outcome(const Arguments&)> command, const std::string& name, const char* summary,
              const char* example);

  /// For a command with options of its own: returns them beside the Options to declare them on.
  template <class Own>
  std::pair<Options, Own&> add(Outcome (*command)(const Arguments&, const Own&), const std::string& name,
                               const char* summary, const char* example) {
    const auto own = std::make_shared<Own>();
    return {add([command, own](const Arguments& given) { return command(given, *own); }, name, summary, example), *own};
  }

  void add_parent(const char* name, const char* summary);

  Arguments& arguments;

 private:
  CLI::App& app_;
  std::span<const std::string> words_;
};

}  // namespace gaussid::cli
