#include "host/match/summed_distances.h"

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/match/squared_distances.h"

namespace gaussid {
namespace {

class SummedDistances final : public Distances {
 public:
  SummedDistances(Matrix<float> queries, ConstFloatRows gallery, const PairRule& rule)
      : queries_(std::move(queries)), sums_(gallery, rule) {}

  Index queries() const override { return queries_.rows(); }
  Index gallery() const override { return sums_.gallery(); }

  void for_each_row(const Visitor& visit) const override {
    const Matrix<float> block(std::min(queries_per_block(gallery()), queries()), gallery());
    for (Index first = 0; first < queries(); first += block.rows()) {
      const Index count = std::min(block.rows(), queries() - first);
      sums_.compute(queries_.row_range(first, count), block.row_range(0, count));
      parallel_for(count, [&](Index i) { visit(first + i, block.row(i)); });
    }
  }

 private:
  Matrix<float> queries_;
  PairSums sums_;
};

void check_values(ConstFloatRows rows, simd::PairTerm term) {
  constexpr float kLargest = 1e15F;
  const float least = term == simd::PairTerm::chi_square ? 0 : -kLargest;
  parallel_ranges(rows.rows(), 64, [&](Range range) {
    int outside = 0;
    for (Index i = range.first; i < range.end(); ++i) {
      for (const float value : rows.row(i))
        outside |= static_cast<int>(!(value >= least)) | static_cast<int>(value > kLargest);
    }
    if (outside == 0) return;
    throw Error(least == 0 ? "chi-square distance needs finite values that are not negative; use --distance euclidean"
                           : "a feature vector is not finite, or too large for single precision");
  });
}

}  // namespace

std::unique_ptr<Distances> summed_distances(Matrix<float> queries, ConstFloatRows gallery, const PairRule& rule) {
  require_same_length(queries, gallery);
  check_values(queries, rule.term);
  check_values(gallery, rule.term);
  return std::make_unique<SummedDistances>(std::move(queries), gallery, rule);
}

}  // namespace gaussid
