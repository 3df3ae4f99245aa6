#include "host/core/text.h"
#include "tools/cli/options.h"

namespace gaussid::cli {

Options& Options::dataset() {
  group_ = "Dataset";
  value("--protocol", "NAME", a_.dataset.protocol,
        "CUHK03: detected (default), labeled, new-detected, new-labeled. Market-1501: 500k");
  value("--splits", "FILE", a_.splits, "torchreid's splits.json, in place of the dataset's layout");
  on<std::string>("--labels", "CSV", "The labels of .npy or .mat files",
                  [&a = a_](const std::string& file) { a.dataset.labels = file; });
  return flag("--multi-query", "A query is the mean of its identity's images in its camera, from gt_bbox",
              [&a = a_](bool on) { a.dataset.multi_query = a.match.multi_query = on; });
}

Options& Options::splitting() {
  group_ = "Dataset";
  on<int>("--trials", "N", "Random splits. Default: 10", [&a = a_](int trials) { a.split.trials = trials; });
  on<double>("--train-fraction", "F", "Of the identities. Default: 0.5",
             [&a = a_](double share) { a.split.train_fraction = share; });
  value("--query-camera", "C", a_.split.query_camera, "Default: the first of two cameras, or all of more");
  value("--save-splits", "FILE", a_.save_splits, "Write the splits, for --splits or torchreid");
  return first_images();
}

Options& Options::first_images() {
  value("--seed", "N", a_.split.seed, "Of random splits, ica and prototypes. Default: 0");
  return on<int>("--train-per-identity", "N", "Each identity's first N images train and enroll; the rest query",
                 [&a = a_](int count) { a.split.train_per_identity = count; });
}

Options& Options::running() {
  group_ = "Running";
  on<std::string>(
      "--device", "auto|cpu|cuda|cuda:N", "Default: auto", [&compute = a_.job.compute](const std::string& text) {
        const std::optional<Index> gpu = text.starts_with("cuda:") ? whole_number(text.substr(5)) : std::nullopt;
        compute.device = parse<Device>(gpu >= 0 && gpu < 1024 ? "cuda" : text);
        compute.gpu = gpu;
      });
  choice<Precision>("--precision", "single is the tuned path, double the exact one. Default: single",
                    [&a = a_](Precision precision) { a.typed_precision = a.job.compute.precision = precision; });
  choice<InstructionSet>("--isa", "Hold the descriptor to an instruction set. Default: the CPU's widest",
                         [&a = a_](InstructionSet set) { a.job.compute.instruction_set = set; });
  on<int>("--threads", "N", "Default: all cores", [&a = a_](int threads) { a.threads = threads; });
  return flag("--skip-unreadable", "Go on without unreadable images, with exit status 0",
              [&a = a_](bool on) { a.job.skip_unreadable = on; });
}

}  // namespace gaussid::cli
