#include "gaussid/model.h"

namespace gaussid {

std::unique_ptr<Distances> model_distances(const Model& model, Matrix<float> queries, Matrix<float> gallery,
                                           std::span<const std::string> /*gallery_identities*/,
                                           const ComputeOptions& compute) {
  return vector_distances(std::move(queries), std::move(gallery), model.distance, compute);
}

}  // namespace gaussid
