#include "tools/cli/arguments.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "host/core/text.h"
#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

/// Two whole numbers around a separator, as in 128x48.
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

/// Adds groups of options to one command.
class Options {
 public:
  Options(CLI::App& program, Arguments& arguments, Command command, const char* name, const char* summary,
          const char* example)
      : app_(*program.add_subcommand(name, summary)), a_(arguments) {
    app_.footer(fmt::format("Example:\n  gaussid {} {}", name, example));
    app_.callback([&arguments, command] { arguments.command = command; });
    app_.add_flag("--json", a_.json, "Print one JSON object");
  }

  Options& inputs(const char* name, const char* help, int least, int most) {
    app_.add_option_function<std::vector<std::string>>(
            name, [&a = a_](const std::vector<std::string>& paths) { a.inputs.assign(paths.begin(), paths.end()); },
            help)
        ->expected(std::max(least, 1), most)
        ->required(least > 0)
        ->type_name("");
    return *this;
  }

  Options& output(const char* help) {
    app_.add_option("-o,--output", a_.output, help)->required()->type_name("PATH");
    return *this;
  }

  template <class T>
  Options& value(const char* name, const char* type, T& target, const std::string& help) {
    return on<T>(name, type, help, [&target](const T& given) { target = given; });
  }

  Options& descriptor() {
    group_ = "Descriptor";
    choice<Preset>("--preset", "The most accurate recipe; other options override it",
                   [&a = a_](Preset preset) { a.preset = preset; });
    choice<Descriptor>("--descriptor", "Default: gog", changing(&DescriptorOptions::descriptor));
    on<std::string>("--color", "LIST", "Any of rgb,lab,hsv,nrng. Default: all",
                    [change = changing(&DescriptorOptions::colors)](const std::string& list) {
                      std::vector<ColorSpace> spaces;
                      for (const std::string& name : CLI::detail::split(list, ','))
                        spaces.push_back(parse<ColorSpace>(name));
                      change(spaces);
                    });
    choice<ScaleNorm>("--scale-norm", "The levels that are scaled to determinant 1. Default: both",
                      changing(&DescriptorOptions::scale_norm));
    on<std::string>("--size", "HxW", "Images are resized to this. Default: 128x48",
                    [height = changing(&DescriptorOptions::height),
                     width = changing(&DescriptorOptions::width)](const std::string& text) {
                      const std::pair<int, int> size = number_pair(text, 'x', "HxW, such as 128x48");
                      height(size.first);
                      width(size.second);
                    });
    on<int>("--patch", "K", "Side of a patch: odd, at least 3. Default: 5", changing(&DescriptorOptions::patch));
    on<int>("--stride", "P", "Distance between patches. Default: 2", changing(&DescriptorOptions::stride));
    on<int>("--strips", "G", "Overlapping horizontal regions. Default: 7", changing(&DescriptorOptions::strips));
    on<double>("--epsilon", "E", "Share of a covariance's trace added to its diagonal. Default: 0.001",
               changing(&DescriptorOptions::epsilon));
    flag("--mirror,!--no-mirror", "Average each descriptor with its mirror image's",
         changing(&DescriptorOptions::mirror));
    return *this;
  }

  Options& recipe() {
    group_ = "Model";
    choice<Norm>("--norm", "Default: e-l2; none where nothing is trained", changing(&Recipe::norm));
    choice<Method>("--method", "Default: xqda", changing(&Recipe::method));
    choice<Distance>("--distance", "Default: squared with xqda, else euclidean", changing(&Recipe::distance));
    flag("--per-strip,!--no-per-strip", "Normalize each strip of a block by itself", changing(&Recipe::per_strip));
    on<double>("--hubness", "S", "Move vectors in crowded parts of the space outward; 1 suits. Default: 0",
               changing(&Recipe::hubness));
    return xqda();
  }

  Options& xqda() {
    group_ = "Model";
    choice<Solver>("--solver", "svd reproduces published tables. Default: eig", changing(&XqdaOptions::solver));
    on<int>("--components", "N", "Keep at most this many directions. Default: all that separate identities",
            changing(&XqdaOptions::components));
    on<double>("--min-ratio", "T", "Keep directions with T times the variance between identities as within. Default: 1",
               changing(&XqdaOptions::min_ratio));
    return on<double>("--ridge", "R", "XQDA's regularizer. Default: 0.001", changing(&XqdaOptions::ridge));
  }

  Options& dataset() {
    group_ = "Dataset";
    value("--protocol", "NAME", a_.dataset.protocol,
          "CUHK03: detected (default), labeled, new-detected, new-labeled. Market-1501: 500k");
    value("--splits", "FILE", a_.splits, "torchreid's splits.json, in place of the dataset's layout");
    on<std::string>("--labels", "CSV", "The labels of .npy or .mat files",
                    [&a = a_](const std::string& file) { a.dataset.labels = file; });
    return flag("--multi-query", "A query is the mean of its identity's images in its camera, from gt_bbox",
                [&a = a_](bool on) { a.dataset.multi_query = a.match.multi_query = on; });
  }

  Options& splitting() {
    group_ = "Dataset";
    on<int>("--trials", "N", "Random splits. Default: 10", [&a = a_](int trials) { a.split.trials = trials; });
    on<double>("--train-fraction", "F", "Of the identities. Default: 0.5",
               [&a = a_](double share) { a.split.train_fraction = share; });
    value("--query-camera", "C", a_.split.query_camera, "Default: the first of two cameras, or all of more");
    value("--save-splits", "FILE", a_.save_splits, "Write the splits, for --splits or torchreid");
    return first_images();
  }

  Options& first_images() {
    value("--seed", "N", a_.split.seed, "Of random splits. Default: 0");
    return on<int>("--train-per-identity", "N", "Each identity's first N images train and enroll; the rest query",
                   [&a = a_](int count) { a.split.train_per_identity = count; });
  }

  Options& matching() {
    group_ = "Matching";
    const auto rerank = [&match = a_.match]() -> RerankOptions& {
      return match.rerank ? *match.rerank : match.rerank.emplace();
    };
    flag("--multi-shot,!--no-multi-shot",
         "Rank persons by mean distance. Default for CUHK01 and CUHK03's classic splits",
         [&a = a_](bool on) { a.match.multi_shot = on; });
    flag("--rerank", "k-reciprocal re-ranking", [rerank](bool on) {
      if (on) rerank();
    });
    flag("--rerank-squared", "Re-rank as torchreid's engine does, which squares the distances twice",
         [rerank](bool on) { rerank().square_twice = on; });
    on<int>("--rerank-k1", "K", "Default: 20", [rerank](int k) { rerank().k1 = k; });
    on<int>("--rerank-k2", "K", "Default: 6", [rerank](int k) { rerank().k2 = k; });
    return on<double>("--rerank-mix", "L", "The original distance's share. Default: 0.3",
                      [rerank](double mix) { rerank().mix = mix; });
  }

  Options& running() {
    group_ = "Running";
    on<std::string>(
        "--device", "auto|cpu|cuda|cuda:N", "Default: auto", [&compute = a_.job.compute](const std::string& text) {
          const std::optional<Index> gpu = text.starts_with("cuda:") ? whole_number(text.substr(5)) : std::nullopt;
          compute.device = parse<Device>(gpu >= 0 && gpu < 1024 ? "cuda" : text);
          compute.gpu = gpu;
        });
    choice<Precision>("--precision", "single is the tuned path, double the exact one. Default: single",
                      [&a = a_](Precision precision) { a.benchmark.precision = a.job.compute.precision = precision; });
    choice<InstructionSet>("--isa", "Hold the descriptor to an instruction set. Default: the CPU's widest",
                           [&a = a_](InstructionSet set) { a.job.compute.instruction_set = set; });
    on<int>("--threads", "N", "Default: all cores", [&a = a_](int threads) { a.threads = threads; });
    return flag("--skip-unreadable", "Go on without unreadable images, with exit status 0",
                [&a = a_](bool on) { a.job.skip_unreadable = on; });
  }

  template <class T>
  Options& on(const char* name, const std::string& type, const std::string& help, std::function<void(const T&)> take) {
    const auto named = [name, take = std::move(take)](const T& given) {
      try {
        take(given);
      } catch (const OptionError& failure) {
        throw OptionError(fmt::format("{}: {}", name, failure.what()));
      }
    };
    app_.add_option_function<T>(name, named, help)->type_name(type)->group(group_)->take_last();
    return *this;
  }

  Options& flag(const char* name, const char* help, const std::function<void(bool)>& take) {
    app_.add_flag_function(
            name, [take](std::int64_t count) { take(count > 0); }, help)
        ->group(group_);
    return *this;
  }

 private:
  template <class Enum>
  void choice(const char* name, const char* help, const std::function<void(Enum)>& take) {
    on<std::string>(name, fmt::format("{}", fmt::join(names_of(Enum{}), "|")), help,
                    [take](const std::string& text) { take(parse<Enum>(text)); });
  }

  /// A function that notes a change to that field.
  template <class Settings, class Field>
  std::function<void(const Field&)> changing(Field Settings::*field) {
    return [&a = a_, field](const Field& given) {
      if constexpr (std::is_same_v<Settings, DescriptorOptions>) {
        a.descriptor_changes.emplace_back([field, given](DescriptorOptions& options) { options.*field = given; });
      } else if constexpr (std::is_same_v<Settings, XqdaOptions>) {
        a.recipe_changes.emplace_back([field, given](Recipe& recipe) { recipe.xqda.*field = given; });
      } else {
        a.recipe_changes.emplace_back([field, given](Recipe& recipe) { recipe.*field = given; });
      }
    };
  }

  CLI::App& app_;
  Arguments& a_;
  std::string group_ = "Options";
};

void add_commands(CLI::App& program, Arguments& a) {
  constexpr int kAny = -1;
  constexpr const char* kInputs =
      "Images, folders, CSV lists (path,identity,camera), feature folders, or .npy or .mat files";
  Options(program, a, run_command, "run", "Extract, learn on the training part, and score the test part",
          "VIPeR --splits splits.json")
      .inputs("DATASET", "A benchmark as distributed, or any labeled input", 1, kAny)
      .descriptor()
      .recipe()
      .dataset()
      .splitting()
      .matching()
      .running();
  Options(program, a, extract_command, "extract", "Write a feature folder; run it again to resume",
          "images/ -o features/")
      .inputs("INPUT", kInputs, 1, kAny)
      .output("The feature folder")
      .value("--model", "FILE", a.model, "Write that model's compact vectors")
      .on<std::string>("--shard", "I/N", "Do only part I of N; count from 0 or from 1",
                       [&a](const std::string& text) {
                         std::tie(a.shard.index, a.shard.count) = number_pair(text, '/', "I/N, such as 0/4");
                         validate(a.shard);
                       })
      .descriptor()
      .dataset()
      .running();
  Options(program, a, train_command, "train", "Learn the normalization and the metric",
          "bounding_box_train/ -o model.safetensors")
      .inputs("INPUT", kInputs, 1, kAny)
      .output("The model file")
      .descriptor()
      .recipe()
      .dataset()
      .value("--split", "N", a.split_number,
             "Of a dataset with splits, the one whose training part is used. Default: 1")
      .first_images()
      .running();
  Options(program, a, evaluate_command, "evaluate", "Score queries against a gallery",
          "query/ bounding_box_test/ --model model.safetensors")
      .inputs("QUERY_GALLERY", "The queries, then the gallery, which may be several inputs", 2, kAny)
      .value("--model", "FILE", a.model, "Default: none, and plain distance")
      .value("--query-labels", "CSV", a.query_labels, "The labels of the queries' .npy or .mat file")
      .value("--gallery-labels", "CSV", a.gallery_labels, "The same for the gallery")
      .descriptor()
      .recipe()
      .matching()
      .flag("--multi-query", "A query is the mean of the queries of its identity and camera",
            [&a](bool on) { a.match.multi_query = on; })
      .running();
  Options(program, a, study_command, "study", "Rerun the paper's experiments, as tables", "VIPeR --splits splits.json")
      .inputs("DATASET", "A benchmark as distributed, or any labeled images", 1, kAny)
      .descriptor()
      .xqda()
      .dataset()
      .splitting()
      .matching()
      .running();
  Options(program, a, check_command, "check", "Compare every available device with the reference path", "--device cuda")
      .running();
  Options(program, a, bench_command, "bench", "Measure throughput per stage and device", "images/ --json")
      .inputs("INPUT", "Default: generated images", 0, kAny)
      .value("--seconds", "S", a.benchmark.seconds, "For each figure. Default: 0.25")
      .descriptor()
      .running();
  Options(program, a, info_command, "info", "Show the devices and the build, or what a dataset or model holds",
          "Market-1501/")
      .inputs("PATH", "A dataset, a feature folder or a model", 0, kAny)
      .dataset();
  Options(program, a, synthesize_command, "synthesize", "Write a synthetic two-camera dataset to try things on",
          "-o figures/ --identities 200")
      .output("A new folder")
      .value("--identities", "N", a.identities, "Default: 100")
      .value("--shots", "N", a.shots, "Images of each identity in each camera. Default: 1");
}

}  // namespace

Arguments parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App program("Tells who is in an image: hierarchical Gaussian descriptors, a learned metric, and scores.",
                   "gaussid");
  program.set_version_flag("--version", "gaussid " GAUSSID_VERSION);
  program.footer("Example:\n  gaussid run VIPeR\n\nEach command has its own --help.");
  program.require_subcommand(0, 1);
  add_commands(program, arguments);
  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return {};
  } catch (const CLI::ParseError& failure) {
    throw OptionError(fmt::format("{}; see --help", failure.what()));
  }
  if (arguments.command == nullptr) throw OptionError("a command is needed; see gaussid --help");
  return arguments;
}

}  // namespace gaussid::cli
