// k-reciprocal re-ranking. Each image gets a sparse code over its reciprocal neighbors, and the distance of two images
// becomes the Jaccard distance of their codes, mixed with the original. Queries come first among the images.

#include <fmt/core.h>

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/core/vectors.h"
#include "host/match/squared_distances.h"
#include "kernels/nearest.h"

namespace gaussid {
namespace {

struct Entry {
  int image;
  float value;
};

using Code = std::vector<Entry>;

template <class Make>
auto for_all_images(Index count, const Make& make) {
  std::vector<decltype(make(0))> results(count);
  parallel_ranges(count, 256, [&](Range range) {
    for (Index i = range.first; i < range.end(); ++i) results[i] = make(static_cast<int>(i));
  });
  return results;
}

class RerankedDistances final : public Distances {
 public:
  RerankedDistances(Matrix<float> images, Index queries, const RerankOptions& options, ComputeOptions compute)
      : images_(std::move(images)),
        queries_(queries),
        options_(options),
        compute_(std::move(compute)),
        nearest_(images_.rows(), std::min<Index>(std::max(options.k1 + 1, options.k2), images_.rows())),
        inverse_largest_(images_.rows()),
        holders_(images_.rows()) {
    for_each_squared_row(images_, images_, compute_, [&](Index i, std::span<float> row) {
      row[i] = 0;
      const float largest = simd::kernels().largest(row.data(), std::ssize(row));
      inverse_largest_[i] = largest > 1e-37F ? 1 / largest : 0;
      find_nearest(row, nearest_.row(i));
    });
    const Index count = images_.rows();
    const int half = static_cast<int>(std::nearbyint(options.k1 / 2.0));
    const auto close = for_all_images(count, [&](int i) { return reciprocal_neighbors(i, half); });
    const auto own_codes = for_all_images(count, [&](int i) { return encode(i, close); });
    codes_ = for_all_images(count, [&](int i) { return average_with_neighbors(i, own_codes); });
    for (Index i = queries_; i < count; ++i) {
      for (const Entry& entry : codes_[i])
        holders_[entry.image].push_back({static_cast<int>(i - queries_), entry.value});
    }
    codes_.resize(queries_);
  }

  Index queries() const override { return queries_; }
  Index gallery() const override { return images_.rows() - queries_; }

  void for_each_row(const Visitor& visit) const override {
    const auto mix = static_cast<float>(options_.mix);
    const auto rerank = [&](Index query, std::span<float> row) {
      std::vector<float> shared(row.size());
      for (const Entry& entry : codes_[query]) {
        for (const Entry& holder : holders_[entry.image]) shared[holder.image] += std::min(entry.value, holder.value);
      }
      const float inverse = inverse_largest_[query];
      for (std::size_t j = 0; j < row.size(); ++j) {
        row[j] = (1 - mix) * (1 - shared[j] / (2 - shared[j])) + mix * original(row[j] * inverse);
      }
      visit(query, row);
    };
    for_each_squared_row(images_.row_range(0, queries_), images_.row_range(queries_, gallery()), compute_, rerank);
  }

 private:
  float original(float scaled) const { return options_.square_twice ? scaled * scaled : scaled; }

  std::span<const int> nearest(int image, int count) const {
    return nearest_.row(image).first(std::min<Index>(count, nearest_.cols()));
  }

  /// Sorted.
  std::vector<int> reciprocal_neighbors(int image, int k) const {
    std::vector<int> neighbors;
    for (const int other : nearest(image, k + 1)) {
      const std::span<const int> theirs = nearest(other, k + 1);
      if (std::find(theirs.begin(), theirs.end(), image) != theirs.end()) neighbors.push_back(other);
    }
    std::sort(neighbors.begin(), neighbors.end());
    return neighbors;
  }

  Code encode(int image, const std::vector<std::vector<int>>& close) const {
    const std::vector<int> core = reciprocal_neighbors(image, options_.k1);
    std::vector<int> members = core;
    for (const int neighbor : core) {
      const std::vector<int>& theirs = close[neighbor];
      const Index common = std::count_if(theirs.begin(), theirs.end(),
                                         [&](int j) { return std::binary_search(core.begin(), core.end(), j); });
      if (3 * common > 2 * std::ssize(theirs)) members.insert(members.end(), theirs.begin(), theirs.end());
    }
    std::sort(members.begin(), members.end());
    members.erase(std::unique(members.begin(), members.end()), members.end());

    Code code;
    float total = 0;
    for (const int member : members) {
      const double squared = sum_of(images_.cols(), [&](Index k) {
        const float gap = images_(image, k) - images_(member, k);
        return gap * gap;
      });
      code.push_back({member, std::exp(-original(static_cast<float>(squared) * inverse_largest_[image]))});
      total += code.back().value;
    }
    for (Entry& entry : code) entry.value /= total;
    return code;
  }

  Code average_with_neighbors(int image, const std::vector<Code>& codes) const {
    const std::span<const int> neighbors = nearest(image, options_.k2);
    const auto by_image = [](const Entry& a, const Entry& b) { return a.image < b.image; };
    Code all, merged;
    for (const int neighbor : neighbors) {
      merged.clear();
      std::merge(all.begin(), all.end(), codes[neighbor].begin(), codes[neighbor].end(), std::back_inserter(merged),
                 by_image);
      std::swap(all, merged);
    }
    Code average;
    for (const Entry& entry : all) {
      if (average.empty() || average.back().image != entry.image) average.push_back({entry.image, 0});
      average.back().value += entry.value / static_cast<float>(neighbors.size());
    }
    return average;
  }

  Matrix<float> images_;
  Index queries_;
  RerankOptions options_;
  ComputeOptions compute_;
  Matrix<int> nearest_;
  std::vector<float> inverse_largest_;
  std::vector<Code> codes_;    ///< Of the queries.
  std::vector<Code> holders_;  ///< For each image, the gallery images whose codes hold it.
};

}  // namespace

void validate(const RerankOptions& options) {
  constexpr int kLargestK = 1000;
  if (std::min(options.k1, options.k2) < 1 || std::max(options.k1, options.k2) > kLargestK) {
    throw OptionError(
        fmt::format("k1 is {} and k2 is {}, but both must be from 1 to {}", options.k1, options.k2, kLargestK));
  }
  if (!(options.mix >= 0 && options.mix <= 1))
    throw OptionError(fmt::format("mix is {}, but must be from 0 to 1", options.mix));
}

std::unique_ptr<Distances> reranked_distances(Matrix<float> queries, Matrix<float> gallery, Distance distance,
                                              const RerankOptions& options, const ComputeOptions& compute) {
  validate(options);
  prepare_vectors(queries, gallery, distance);
  Matrix<float> images(queries.rows() + gallery.rows(), queries.cols());
  copy<float>(queries, images.row_range(0, queries.rows()));
  copy<float>(gallery, images.row_range(queries.rows(), gallery.rows()));
  gallery = {};
  return std::make_unique<RerankedDistances>(std::move(images), queries.rows(), options, compute);
}

}  // namespace gaussid
