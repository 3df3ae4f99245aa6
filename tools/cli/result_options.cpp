#include "tools/cli/result_options.h"

#include <charconv>

#include "gaussid/error.h"

namespace gaussid::cli {

std::vector<double> number_list(const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& word : comma_list(text)) {
    const char* const end = word.data() + word.size();
    const auto [rest, failure] = std::from_chars(word.data(), end, numbers.emplace_back());
    if (failure != std::errc() || rest != end) throw OptionError("'" + word + "' is not a number");
  }
  return numbers;
}

Options& add_verification_options(Options& options, ScoreOptions& scoring) {
  return options.group("Verification")
      .on<double>("--threshold", "D", "Also give the rates when distances up to D are accepted",
                  [&scoring](double threshold) {
                    scoring.threshold = threshold;
                    validate(scoring);
                  })
      .on<std::string>("--far", "F,...", "Give the GAR and the threshold at these FARs. Default: 0.1,0.01,0.001",
                       [&scoring](const std::string& text) {
                         scoring.fars = number_list(text);
                         validate(scoring);
                       });
}

}  // namespace gaussid::cli
