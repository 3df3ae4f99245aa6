#pragma once

// The commands of the program, as functions.

#include <map>

#include "gaussid/dataset.h"
#include "gaussid/evaluate.h"
#include "gaussid/model.h"

namespace gaussid {

struct JobOptions {
  ComputeOptions compute;
  bool skip_unreadable = false;  ///< Otherwise training and scoring stop at an unreadable image.
};

/// What a job did, beside its result.
struct JobRecord {
  Device device = Device::cpu;
  std::string way;  ///< How descriptors were computed; empty if they were stored.
  Index skipped = 0;
  std::map<std::string, double> seconds;  ///< By stage.
  std::vector<std::string> notes;         ///< What a reader of the numbers must know.
};

struct ExtractOptions {
  std::optional<DescriptorOptions> descriptor;  ///< Default: the model's, or DescriptorOptions' defaults.
  const Model* model = nullptr;                 ///< Write its compact vectors.
  Shard shard;
};

struct Extraction {
  Index rows = 0, cols = 0;
  Index resumed = 0;  ///< Rows taken over from an interrupted run.
  JobRecord record;
};

/// Writes a feature folder in constant memory, leaving out unreadable images. Called again after a failure, it resumes.
Extraction extract(const Dataset& dataset, const std::filesystem::path& folder, const ExtractOptions& options = {},
                   const ComputeOptions& compute = {});

struct Training {
  Model model;
  Index images = 0, identities = 0;
  JobRecord record;
};

/// Learns from those members of the dataset; see training_protocol.
Training train(const Dataset& dataset, std::vector<Member> members, const Recipe& recipe = {},
               const JobOptions& job = {});

struct MatchOptions {
  std::optional<bool> multi_shot;  ///< Default: the dataset's own rule.
  bool multi_query = false;
  std::optional<RerankOptions> rerank;
  ScoreOptions scoring;               ///< Only the first split gets rankings and camera pairs.
  std::filesystem::path save_scores;  ///< If set, a score folder to write; with several splits, one in it for each.
};

struct Evaluation {
  std::string dataset, layout, protocol;
  Model settings;  ///< Without its arrays.
  MatchOptions match;
  std::vector<Scores> splits;
  JobRecord record;
  std::string recorded_settings;  ///< For stored scores, a JSON object in place of `settings`.
  Dataset queries, gallery;       ///< The images that the first split's rankings and camera pairs refer to.
};

/// For each split: learn on the training part, and score the test part.
Evaluation run(const Dataset& dataset, const Protocol& protocol, const Recipe& recipe = {},
               const MatchOptions& match = {}, const JobOptions& job = {});

Evaluation evaluate(const Dataset& queries, const Dataset& gallery, const Model& model, const MatchOptions& match = {},
                    const JobOptions& job = {});

/// A model that needs no training, for scoring two inputs by plain distance. The recipe's norm defaults to none.
Model plain_model(const Dataset& queries, const Dataset& gallery, const Recipe& recipe = {});

/// The dataset and its protocol with descriptors in place of the images, to run several recipes on one extraction.
SplitDataset with_features(const Dataset& dataset, Protocol protocol, const DescriptorOptions& descriptor,
                           const JobOptions& job, JobRecord& record);

}  // namespace gaussid
