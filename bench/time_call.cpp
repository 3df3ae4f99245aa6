// Times one library call for the scripts in this folder: gaussid_time_call CALL FOLDER
// The inputs are .npy files in the folder. It writes result.npy there, and prints the best of a few times in seconds.

#include <fmt/core.h>

#include <cmath>

#include "gaussid/evaluate.h"
#include "gaussid/extractor.h"
#include "gaussid/normalize.h"
#include "gaussid/spd.h"
#include "host/core/stopwatch.h"
#include "host/io/npy.h"

namespace gaussid {
namespace {

std::vector<Label> load_labels(const fs::path& file) {
  const Matrix<float> pairs = read_npy(file);
  std::vector<Label> labels(pairs.rows());
  for (Index i = 0; i < pairs.rows(); ++i) labels[i] = {static_cast<int>(pairs(i, 0)), static_cast<int>(pairs(i, 1))};
  return labels;
}

template <class Work>
auto timed(const Work& work) {
  double best = HUGE_VAL;
  const Stopwatch total;
  for (int pass = 1;; ++pass) {
    const Stopwatch watch;
    auto result = work();
    best = std::min(best, watch.seconds());
    if (pass < 3 && total.seconds() < 10) continue;
    fmt::print("{}\n", best);
    return result;
  }
}

Matrix<float> ranking(const fs::path& folder, const std::function<std::unique_ptr<Distances>()>& distances) {
  const std::vector<Label> queries = load_labels(folder / "query_labels.npy"),
                           gallery = load_labels(folder / "gallery_labels.npy");
  const Scores scores = timed([&] { return evaluate(*distances(), queries, gallery); });
  const std::array<double, 2> both{scores.rank(1), scores.map};
  return Matrix<float>::copy_of(MatrixView(both.data(), 1, 2));
}

template <class T>
Matrix<float> geometry(const fs::path& folder, Matrix<T> (*function)(spd::Batch<T>)) {
  const Matrix<T> matrices = Matrix<T>::copy_of(read_npy(folder / "matrices.npy"));
  return Matrix<float>::copy_of(timed([&] { return function(matrices); }));
}

/// From pixels of the descriptor's size to descriptors or compact vectors.
template <class Settings>
Matrix<float> extraction(const fs::path& folder, const Settings& settings, const ComputeOptions& compute) {
  const auto pixels = Matrix<std::uint8_t>::copy_of(read_npy(folder / "pixels.npy"));
  return timed([&] {
    const Extractor extractor(settings, compute);
    Matrix<float> rows(pixels.rows(), extractor.length());
    extractor.extract(pixels.data(), rows);
    return rows;
  });
}

Matrix<float> call(std::string_view name, const fs::path& folder) {
  const ComputeOptions cpu{.device = Device::cpu};
  if (name == "logm_float32") return geometry<float>(folder, spd::logm<float>);
  if (name == "logm_float64") return geometry<double>(folder, spd::logm<double>);
  if (name == "mean_float32") return geometry<float>(folder, spd::airm_mean<float>);
  if (name == "mean_float64") return geometry<double>(folder, spd::airm_mean<double>);
  if (name == "extract") return extraction(folder, DescriptorOptions{}, cpu);
  if (name == "embed_images") return extraction(folder, load_model(folder / "model"), cpu);
  if (name == "embed_features") {
    const Model model = load_model(folder / "model");
    const RowsInMemory features(read_npy(folder / "features.npy"));
    return timed([&] { return embed(model, features, cpu); });
  }
  if (name == "evaluate") {
    const Matrix<float> distances = read_npy(folder / "distances.npy");
    return ranking(folder, [&] { return stored_distances(distances); });
  }
  if (name == "rerank") {
    const Matrix<float> queries = read_npy(folder / "query.npy"), gallery = read_npy(folder / "gallery.npy");
    return ranking(folder, [&] {
      return reranked_distances(Matrix<float>::copy_of(queries), Matrix<float>::copy_of(gallery), Distance::euclidean,
                                {}, cpu);
    });
  }
  if (name != "fit_i_l2") throw OptionError(fmt::format("there is no call named {}", name));
  Matrix<float> features = read_npy(folder / "features.npy");
  normalize(timed([&] { return fit_normalizer(RowsInMemory(features), Norm::i_l2, blocks_of({}), cpu); }), features,
            cpu);
  return features;
}

}  // namespace
}  // namespace gaussid

int main(int count, char** words) {
  using namespace gaussid;
  try {
    if (count != 3) throw OptionError("usage: gaussid_time_call CALL FOLDER");
    const Matrix<float> result = call(words[1], words[2]);
    replace_file(fs::path(words[2]) / "result.npy", [&](const File& file) {
      file.write(0, npy_header(result.rows(), result.cols()));
      file.write(kNpyHeaderBytes, result.data(), result.rows() * result.cols() * Index{sizeof(float)});
    });
    return 0;
  } catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
  }
}
