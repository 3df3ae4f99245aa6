#include "host/core/parallel.h"
#include "host/core/random.h"
#include "host/core/ranges.h"
#include "host/core/vectors.h"
#include "host/learn/centered.h"
#include "kernels/pair_sums.h"

namespace gaussid {
namespace {

constexpr int kClusterSteps = 20, kEpochs = 10;
constexpr double kFirstRate = 0.05;
constexpr Index kBatch = 128;

/// For each row, the nearest of the others; ties go to the first.
std::vector<Index> nearest_of(ConstFloatRows rows, ConstFloatRows others, simd::PairTerm term) {
  const Matrix<float> distances(rows.rows(), others.rows());
  PairSums(others, {term}).compute(rows, distances);
  std::vector<Index> nearest;
  for (Index i = 0; i < rows.rows(); ++i) {
    const std::span<float> row = distances.row(i);
    nearest.push_back(std::min_element(row.begin(), row.end()) - row.begin());
  }
  return nearest;
}

/// Lloyd's k-means from the first rows. With fewer rows than centers, some centers repeat.
void cluster(ConstFloatRows rows, FloatRows centers) {
  for (Index c = 0; c < centers.rows(); ++c) copy(rows.row_range(c % rows.rows(), 1), centers.row_range(c, 1));
  std::vector<Index> cluster_of;
  for (int step = 0; step < kClusterSteps; ++step) {
    const std::vector<Index> before = std::exchange(cluster_of, nearest_of(rows, centers, simd::PairTerm::square));
    if (cluster_of == before) return;
    for (Index c = 0; c < centers.rows(); ++c) {
      const auto size = static_cast<double>(std::count(cluster_of.begin(), cluster_of.end(), c));
      if (size > 0) scale(centers.row(c), 0);
      for (Index i = 0; i < rows.rows(); ++i) {
        if (cluster_of[i] == c) add_scaled(centers.row(c), 1 / size, rows.row(i));
      }
    }
  }
}

Matrix<float> rows_at(const FeatureRows& features, std::span<const Index> positions) {
  Matrix<float> rows(std::ssize(positions), features.cols());
  features.read(positions, rows);
  return rows;
}

/// LVQ1: an image draws its nearest prototype closer if that is of its identity, and pushes it away if not. The
/// nearest ones are found for a batch at a time.
void quantize(const FeatureRows& features, const Groups& groups, Prototypes& prototypes, Random& random) {
  std::vector<Index> order = indices(features.rows());
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    random.shuffle(order);
    const double rate = kFirstRate * (kEpochs - epoch) / kEpochs;
    for (Index first = 0; first < features.rows(); first += kBatch) {
      const std::span batch(&order[first], std::min(kBatch, features.rows() - first));
      const Matrix<float> rows = rows_at(features, batch);
      const std::vector<Index> nearest = nearest_of(rows, prototypes.vectors, simd::PairTerm::absolute);
      for (Index i = 0; i < rows.rows(); ++i) {
        const double step = nearest[i] / prototypes.per_identity == groups.group_of[batch[i]] ? rate : -rate;
        scale(prototypes.vectors.row(nearest[i]), 1 - step);
        add_scaled(prototypes.vectors.row(nearest[i]), step, rows.row(i));
      }
    }
  }
}

}  // namespace

Prototypes fit_prototypes(const FeatureRows& features, std::span<const Label> labels, int per_identity,
                          std::uint64_t seed) {
  validate(Prototypes{per_identity});
  const Groups groups = identity_groups(features, labels);
  const Index identities = std::ssize(groups.sizes);
  if (identities == 0) throw Error("prototypes need training images");
  Random random(seed);
  std::vector<std::vector<Index>> images(identities);
  for (Index i = 0; i < features.rows(); ++i) images[groups.group_of[i]].push_back(i);
  Prototypes prototypes{per_identity, {}, {identities * per_identity, features.cols()}};
  for (std::vector<Index>& own : images) {
    prototypes.identities.push_back(std::to_string(labels[own.front()].identity));
    random.shuffle(own);
  }
  parallel_for(identities, [&](Index identity) {
    cluster(rows_at(features, images[identity]), prototypes.vectors.row_range(identity * per_identity, per_identity));
  });
  quantize(features, groups, prototypes, random);
  return prototypes;
}

void validate(const Prototypes& prototypes) { require_range("prototypes", prototypes.per_identity, 1, 100); }

}  // namespace gaussid
