#pragma once

#include <filesystem>

#include "gaussid/distances.h"
#include "gaussid/normalize.h"
#include "gaussid/xqda.h"

namespace gaussid {

enum class Method { xqda, none };
constexpr std::array<std::string_view, 2> names_of(Method) { return {"xqda", "none"}; }

/// Everything that decides a model, but the data.
struct Recipe {
  std::optional<DescriptorOptions> descriptor;  ///< Default: that of stored features, or DescriptorOptions' defaults.
  std::optional<Norm> norm;                     ///< Default: e-l2, but none for foreign features without a method.
  Method method = Method::xqda;
  XqdaOptions xqda;
  std::optional<Distance> distance;  ///< Default: squared with XQDA, else euclidean.
  bool per_strip = false;            ///< See Normalizer.
  double hubness = 0;                ///< See Hubness.
};

void validate(const Recipe& recipe);

/// A vector in a crowded part of the space is a wrong match for many queries. To move it away from them, each vector
/// is given the length exp(strength x its mean cosine with its ten nearest training vectors).
struct Hubness {
  double strength = 0;   ///< 0 leaves vectors as they are.
  Matrix<float> cohort;  ///< Training vectors of unit length.
};

enum class Preset { best };
constexpr std::array<std::string_view, 1> names_of(Preset) { return {"best"}; }

/// `best` is the most accurate recipe for persons that trains in minutes.
Recipe preset_recipe(Preset preset);

/// The recipe's normalization for such features.
Norm norm_of(const Recipe& recipe, const FeatureKind& kind);

/// An embedding and a distance.
struct Model {
  FeatureKind input;
  Normalizer normalizer;
  Method method = Method::none;
  XqdaOptions xqda;       ///< A record of how it was trained.
  Projection projection;  ///< Empty without a method.
  Distance distance = Distance::euclidean;
  Hubness hubness;

  /// Of the compact vectors.
  Index length() const { return method == Method::none ? length_of(input.blocks) : projection.directions.rows(); }
};

/// Learns from features before normalization. Junk must have been left out.
Model train(const FeatureRows& features, const FeatureKind& kind, std::span<const Label> labels,
            const Recipe& recipe = {}, const ComputeOptions& compute = {});

/// Compact vectors, which plain Euclidean distance ranks as the model's own distance does.
Matrix<float> embed(const Model& model, const FeatureRows& features, const ComputeOptions& compute = {});

/// The model's own distances between its compact vectors. Only prototypes need the gallery's identities.
std::unique_ptr<Distances> model_distances(const Model& model, Matrix<float> queries, Matrix<float> gallery,
                                           std::span<const std::string> gallery_identities = {},
                                           const ComputeOptions& compute = {});

/// A checksum of the model's contents, which its file and its compact vectors carry.
std::string id_of(const Model& model);

/// Whether the file starts as a model does, even a damaged one.
bool is_model_file(const std::filesystem::path& file);

/// Throws Error unless a model can be saved there: the file is new, or a model.
void check_model_destination(const std::filesystem::path& file);

/// A crash or a full disk leaves an earlier file whole.
void save_model(const Model& model, const std::filesystem::path& file);

Model load_model(const std::filesystem::path& file);

}  // namespace gaussid
