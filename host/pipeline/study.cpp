#include "gaussid/study.h"

#include <fmt/core.h>

#include "host/io/derived_rows.h"

namespace gaussid {
namespace {

class FirstColumns final : public FeatureRows {
 public:
  FirstColumns(SharedRows rows, Index cols) : rows_(std::move(rows)), cols_(cols) {}

  Index rows() const override { return rows_->rows(); }
  Index cols() const override { return cols_; }
  void read(std::span<const Index> rows, FloatRows out) const override {
    const Matrix<float> whole(1, rows_->cols());
    for (Index i = 0; i < out.rows(); ++i) {
      rows_->read(rows.subspan(i, 1), whole);
      copy(whole.col_range(0, cols_), out.row_range(i, 1));
    }
  }

 private:
  SharedRows rows_;
  Index cols_;
};

SplitDataset rgb_part(SplitDataset fused) {
  DescriptorOptions options = *fused.dataset.kind.descriptor;
  options.colors = {ColorSpace::rgb};
  fused.dataset.kind = FeatureKind::of(options);
  fused.dataset.features = std::make_shared<FirstColumns>(fused.dataset.features, length_of(fused.dataset.kind.blocks));
  return fused;
}

SplitDataset fusion_of(SplitDataset gog, const SplitDataset& zoz) {
  DescriptorOptions options = *gog.dataset.kind.descriptor;
  options.descriptor = Descriptor::hgd;
  gog.dataset.kind = FeatureKind::of(options);
  gog.dataset.features = side_by_side({gog.dataset.features, zoz.dataset.features});
  return gog;
}

class Experiments {
 public:
  Experiments(const Dataset& dataset, const Protocol& protocol, const Recipe& recipe, const MatchOptions& match,
              const JobOptions& job)
      : dataset_(dataset), protocol_(protocol), recipe_(recipe), match_(match), job_(job) {}

  Study run_all() {
    for (const Descriptor descriptor :
         {Descriptor::mean, Descriptor::cov, Descriptor::zmg, Descriptor::gauss, Descriptor::coc}) {
      compare_embedding(extracted(descriptor));
    }
    const auto two_level = [&](Descriptor descriptor) {
      for (const ScaleNorm levels : {ScaleNorm::none, ScaleNorm::patch, ScaleNorm::region}) {
        add(scaling_, extracted(descriptor, levels), name_of(levels));
      }
      SplitDataset data = extracted(descriptor);
      const StudyRow standard = compare_embedding(data);
      repeat(scaling_, standard, name_of(ScaleNorm::both));
      compare_norms(data, standard);
      return data;
    };
    const SplitDataset zoz = two_level(Descriptor::zoz), hgd = fusion_of(two_level(Descriptor::gog), zoz);
    const StudyRow standard = add(embeddings_, hgd, "xqda");
    add(embeddings_, hgd, "euclidean", Norm::e_l2, Method::none);
    compare_norms(hgd, standard);
    return {dataset_.name, protocol_.description, way_, {embeddings_, colors_, scaling_, norms_}, times_};
  }

 private:
  SplitDataset extracted(Descriptor descriptor, ScaleNorm levels = ScaleNorm::both) {
    DescriptorOptions options = recipe_.descriptor.value_or(DescriptorOptions{});
    options.descriptor = descriptor;
    options.scale_norm = levels;
    options.colors = DescriptorOptions{}.colors;
    JobRecord record;
    SplitDataset data = with_features(dataset_, protocol_, options, job_, record);
    way_ = record.way;
    if (levels == ScaleNorm::both) {
      times_.push_back(
          {std::string(name_of(descriptor)), record.seconds["extract"] / static_cast<double>(data.dataset.size())});
    }
    return data;
  }

  StudyRow add(StudyTable& table, const SplitDataset& data, std::string_view setting, Norm norm = Norm::e_l2,
               Method method = Method::xqda) const {
    const std::string descriptor(name_of(data.dataset.kind.descriptor->descriptor));
    job_.compute.monitor.notice(fmt::format("{}: {}, {}", table.title, descriptor, setting));
    const Recipe recipe{std::nullopt, norm, method, recipe_.xqda, std::nullopt};
    return table.rows.emplace_back(StudyRow{{descriptor, std::string(setting)},
                                            data.dataset.features->cols(),
                                            run(data.dataset, data.protocol, recipe, match_, job_).splits});
  }

  static void repeat(StudyTable& table, StudyRow row, std::string_view setting) {
    row.settings.back() = setting;
    table.rows.push_back(std::move(row));
  }

  /// Returns the row of the standard recipe, which several tables show.
  StudyRow compare_embedding(const SplitDataset& data) {
    StudyRow standard = add(embeddings_, data, "xqda");
    add(embeddings_, data, "euclidean", Norm::e_l2, Method::none);
    add(colors_, rgb_part(data), "rgb");
    repeat(colors_, standard, "fused");
    return standard;
  }

  void compare_norms(const SplitDataset& data, const StudyRow& standard) {
    for (const Norm norm : {Norm::none, Norm::l2}) add(norms_, data, name_of(norm), norm);
    repeat(norms_, standard, name_of(Norm::e_l2));
    add(norms_, data, name_of(Norm::i_l2), Norm::i_l2);
  }

  const Dataset& dataset_;
  const Protocol& protocol_;
  const Recipe& recipe_;
  const MatchOptions& match_;
  const JobOptions& job_;
  std::string way_;
  std::vector<StudyTime> times_;
  StudyTable embeddings_{"Embeddings", {"descriptor", "metric"}, {}};
  StudyTable colors_{"Color spaces", {"descriptor", "color"}, {}};
  StudyTable scaling_{"Scale normalization", {"descriptor", "levels"}, {}};
  StudyTable norms_{"Normalizations", {"descriptor", "norm"}, {}};
};

}  // namespace

Study study(const Dataset& dataset, const Protocol& protocol, const Recipe& recipe, const MatchOptions& match,
            const JobOptions& job) {
  if (!dataset.images) throw Error(dataset.name + " holds features, and the study needs images");
  return Experiments(dataset, protocol, recipe, match, job).run_all();
}

}  // namespace gaussid
