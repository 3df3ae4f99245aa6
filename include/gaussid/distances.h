#pragma once

#include <functional>
#include <memory>

#include "gaussid/compute.h"

namespace gaussid {

/// `squared` is XQDA's own: it ranks as `euclidean` does. `cosine` is 1 minus the cosine.
/// `chi_square` is Σ (a - b)² / (a + b). The last three belong to 2DPCA, Gabor jets and vessels: see model_distances.
enum class Distance { euclidean, cosine, squared, manhattan, chi_square, columns, graph, minutiae };
constexpr std::array<std::string_view, 8> names_of(Distance) {
  return {"euclidean", "cosine", "squared", "manhattan", "chi-square", "columns", "graph", "minutiae"};
}

/// Whether Euclidean distance between compact vectors ranks as this distance does.
constexpr bool ranks_as_euclidean(Distance distance) { return distance <= Distance::squared; }

/// The distances from queries to a gallery, a row at a time, so that no whole matrix need exist.
class Distances {
 public:
  using Visitor = std::function<void(Index query, std::span<float> row)>;

  virtual ~Distances() = default;
  virtual Index queries() const = 0;
  virtual Index gallery() const = 0;

  /// Visits each query once, from several threads at a time. The visitor may overwrite the row.
  virtual void for_each_row(const Visitor& visit) const = 0;

  Matrix<float> to_matrix() const;
};

/// Refers to the caller's query x gallery matrix.
std::unique_ptr<Distances> stored_distances(ConstFloatRows matrix);

std::unique_ptr<Distances> vector_distances(Matrix<float> queries, Matrix<float> gallery, Distance distance,
                                            const ComputeOptions& compute = {});

struct RerankOptions {
  int k1 = 20;
  int k2 = 6;
  double mix = 0.3;  ///< The share of the original distance in the result.
  /// Square the squared distances again, as torchreid's engine does by passing squared ones to its re-ranking.
  bool square_twice = false;
};

void validate(const RerankOptions& options);

/// k-reciprocal re-ranking (Zhong, Zheng, Cao and Li, 2017), in memory linear in the gallery. Remove junk first.
/// For `cosine` it works on the vectors scaled to unit length.
std::unique_ptr<Distances> reranked_distances(Matrix<float> queries, Matrix<float> gallery, Distance distance,
                                              const RerankOptions& options = {}, const ComputeOptions& compute = {});

}  // namespace gaussid
