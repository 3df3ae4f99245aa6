#pragma once

#include <filesystem>

#include "gaussid/distances.h"
#include "gaussid/normalize.h"
#include "gaussid/projections.h"

namespace gaussid {

enum class Method { xqda, none, pca, two_d_pca, fisher, ica, prototypes };
constexpr std::array<std::string_view, 7> names_of(Method) {
  return {"xqda", "none", "pca", "2dpca", "fisher", "ica", "prototypes"};
}

constexpr bool needs_identities(Method method) {
  return method == Method::xqda || method == Method::fisher || method == Method::prototypes;
}
constexpr bool has_projection(Method method) { return method != Method::none && method != Method::prototypes; }

/// xqda, but none for vessels, which take no other.
inline Method default_method(const std::optional<DescriptorOptions>& descriptor) {
  return descriptor && descriptor->descriptor == Descriptor::vessels ? Method::none : Method::xqda;
}

/// Everything that decides a model, but the data.
struct Recipe {
  std::optional<DescriptorOptions> descriptor;  ///< Default: that of stored features, or DescriptorOptions' defaults.
  std::optional<Norm> norm;                     ///< Default: e-l2 with xqda or a Gaussian descriptor, else none.
  Method method = default_method(descriptor);
  XqdaOptions xqda;
  std::optional<Distance> distance;  ///< Default: the method's own, or without one the descriptor's.
  bool per_strip = false;            ///< See Normalizer.
  double hubness = 0;                ///< See Hubness.
  Components components;             ///< A count here takes the place of xqda's.
  FisherOptions fisher;
  int prototypes = 2;      ///< For each identity.
  std::uint64_t seed = 0;  ///< Of ica and prototypes.
};

void validate(const Recipe& recipe);

/// A vector in a crowded part of the space is a wrong match for many queries. To move it away from them, each vector
/// is given the length exp(strength x its mean cosine with its ten nearest training vectors).
struct Hubness {
  double strength = 0;   ///< 0 leaves vectors as they are.
  Matrix<float> cohort;  ///< Training vectors of unit length.
};

enum class Preset { best, faces };
constexpr std::array<std::string_view, 2> names_of(Preset) { return {"best", "faces"}; }

/// `best` is the most accurate recipe for persons that trains in minutes, and `faces` that for faces.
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
  Components components;
  FisherOptions fisher;
  Prototypes prototypes;
  std::uint64_t seed = 0;

  /// Of the compact vectors.
  Index length() const {
    if (!has_projection(method)) return length_of(input.blocks);
    return projection.directions.rows() * (method == Method::two_d_pca ? input.descriptor->height : 1);
  }
};

/// Throws OptionError, with the reason, if its descriptor, norm, method and distance do not go together.
void validate(const Model& model);

/// The settings that the recipe gives for such features, validated, without arrays.
Model untrained_model(const Recipe& recipe, const FeatureKind& kind);

inline bool needs_training(const Model& model) {
  return model.method != Method::none || model.normalizer.needs_training() || model.hubness.strength > 0;
}

/// The recipe that trains it again.
Recipe recipe_of(const Model& model);

/// Learns from features before normalization. Junk must have been left out.
Model train(const FeatureRows& features, const FeatureKind& kind, std::span<const Label> labels,
            const Recipe& recipe = {}, const ComputeOptions& compute = {});

/// Compact vectors. If ranks_as_euclidean(model.distance), plain Euclidean distance ranks them as the model does.
Matrix<float> embed(const Model& model, const FeatureRows& features, const ComputeOptions& compute = {});

/// The normalized features that compact vectors stand for. Throws Error unless the method is pca or 2dpca, and neither
/// cosine distance nor hubness has rescaled the vectors.
Matrix<float> reconstruct(const Model& model, ConstFloatRows vectors);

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
