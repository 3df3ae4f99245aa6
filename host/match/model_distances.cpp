#include <fmt/core.h>

#include <unordered_map>

#include "gaussid/model.h"
#include "host/core/parallel.h"
#include "host/match/summed_distances.h"

namespace gaussid {
namespace {

/// For each node of the grid, the nodes within the radius.
std::vector<std::vector<int>> graph_moves(const DescriptorOptions& options) {
  const GaborOptions& gabor = options.gabor;
  const auto rows = static_cast<int>(gabor.nodes_along(options.height)),
             cols = static_cast<int>(gabor.nodes_along(options.width));
  const int reach = gabor.radius / gabor.step;
  std::vector<std::vector<int>> moves(Index{rows} * cols);
  for (int node = 0; node < rows * cols; ++node) {
    const int y = node / cols, x = node % cols;
    for (int to_y = std::max(y - reach, 0); to_y <= std::min(y + reach, rows - 1); ++to_y) {
      for (int to_x = std::max(x - reach, 0); to_x <= std::min(x + reach, cols - 1); ++to_x) {
        const int steps_squared = (to_y - y) * (to_y - y) + (to_x - x) * (to_x - x);
        if (steps_squared * gabor.step * gabor.step <= gabor.radius * gabor.radius)
          moves[node].push_back(to_y * cols + to_x);
      }
    }
  }
  return moves;
}

/// A gallery image is as far as the nearest prototype of its identity.
class PrototypeDistances final : public Distances {
 public:
  PrototypeDistances(const Prototypes& prototypes, Matrix<float> queries, std::span<const std::string> gallery)
      : per_identity_(prototypes.per_identity),
        to_prototypes_(summed_distances(std::move(queries), prototypes.vectors, {simd::PairTerm::absolute})) {
    std::unordered_map<std::string_view, Index> numbers;
    for (const std::string& identity : prototypes.identities) numbers.emplace(identity, numbers.size());
    for (const std::string& identity : gallery) {
      const auto known = numbers.find(identity);
      if (known == numbers.end()) {
        throw Error(
            fmt::format("the gallery's identity '{}' has no prototypes: they stand only for the identities that "
                        "they were trained on; train on the gallery, or use another method",
                        identity));
      }
      identity_of_.push_back(known->second);
    }
  }

  Index queries() const override { return to_prototypes_->queries(); }
  Index gallery() const override { return std::ssize(identity_of_); }

  void for_each_row(const Visitor& visit) const override {
    to_prototypes_->for_each_row([&](Index query, std::span<float> all) {
      std::vector<float> row;
      row.reserve(identity_of_.size());
      for (const Index identity : identity_of_) {
        const std::span<float> own = all.subspan(identity * per_identity_, per_identity_);
        row.push_back(*std::min_element(own.begin(), own.end()));
      }
      visit(query, row);
    });
  }

 private:
  Index per_identity_;
  std::unique_ptr<Distances> to_prototypes_;
  std::vector<Index> identity_of_;
};

}  // namespace

std::unique_ptr<Distances> model_distances(const Model& model, Matrix<float> queries, Matrix<float> gallery,
                                           std::span<const std::string> gallery_identities,
                                           const ComputeOptions& compute) {
  if (queries.cols() != model.length() || gallery.cols() != model.length()) {
    throw Error(fmt::format("the model's vectors have {} values, but the queries have {} and the gallery {}",
                            model.length(), queries.cols(), gallery.cols()));
  }
  if (model.method == Method::prototypes) {
    if (std::ssize(gallery_identities) != gallery.rows()) throw Error("prototypes need the gallery's identities");
    return std::make_unique<PrototypeDistances>(model.prototypes, std::move(queries), gallery_identities);
  }
  const std::optional<DescriptorOptions>& options = model.input.descriptor;
  switch (model.distance) {
    case Distance::columns:
      return summed_distances(std::move(queries), gallery, {simd::PairTerm::square, options.value().height});
    case Distance::graph:
      return summed_distances(std::move(queries), gallery,
                              {simd::PairTerm::square, GaborOptions::kJetLength, graph_moves(options.value())});
    case Distance::minutiae:
      return minutiae_distances(std::move(queries), std::move(gallery), options.value().vessels);
    default:
      return vector_distances(std::move(queries), std::move(gallery), model.distance, compute);
  }
}

}  // namespace gaussid
