// Datasets, from files or arrays, and their rows.

#include <cmath>

#include "host/core/stopwatch.h"
#include "host/core/vectors.h"
#include "host/io/settings_json.h"
#include "host/pipeline/gather.h"
#include "host/pipeline/row_maker.h"
#include "tools/python/native/call.h"

namespace gaussid::python {
namespace {

Dataset open_paths(const nb::list& paths, const Arguments& options) {
  return call(with_inputs(options, paths), [](const Arguments& given) {
    auto [dataset, protocol] = cli::open_inputs(given);
    if (!protocol.splits.empty()) adopt(dataset, protocol);
    return std::move(dataset);
  });
}

Dataset of_images(const std::vector<HostArray>& batches) {
  std::vector<Strided> views;
  std::transform(batches.begin(), batches.end(), std::back_inserter(views), strided);
  return dataset_of_images(std::move(views));
}

nb::list column(const Dataset& dataset, std::string Sample::*field) {
  nb::list values;
  for (const Sample& sample : dataset.samples) values.append(to_python(sample.*field));
  return values;
}

void set_column(Dataset& dataset, std::string Sample::*field, const nb::list& values) {
  for (Index i = 0; i < dataset.size(); ++i) dataset.samples[i].*field = from_python(values[i]);
}

nb::list boxes_of(const Dataset& dataset) {
  nb::list boxes;
  for (const Sample& sample : dataset.samples) {
    const std::optional<Box>& box = sample.box;
    boxes.append(box ? nb::object(nb::make_tuple(box->x, box->y, box->width, box->height)) : nb::none());
  }
  return boxes;
}

FeatureKind asked_kind(const Dataset& dataset, const Arguments& given) {
  return kind_of(dataset, cli::recipe_of(given, dataset.kind.descriptor).descriptor);
}

/// A row for each sample, so that of an unreadable image that is skipped is NaN.
Matrix<float> rows_of(const Dataset& dataset, const Model* model, const Arguments& given) {
  JobRecord record;
  Gatherer(given.job, record).admit(dataset);
  const RowMaker maker(dataset, model != nullptr ? model->input : asked_kind(dataset, given), model, given.job.compute,
                       dataset.size());
  Matrix<float> rows(dataset.size(), maker.length());
  maker.for_each_batch(dataset.size(), [&](Index, Range range) {
    const FloatRows out = rows.row_range(range.first, range.count);
    for (const auto& [row, message] : maker.make(indices(range.count, range.first), out)) {
      if (!given.job.skip_unreadable) throw ImageError(message + "; replace the file or pass skip_unreadable=True");
      std::fill_n(out.row(row).data(), out.cols(), NAN);
      maker.notice("skipped " + message);
    }
  });
  return rows;
}

std::string write_shard(const Dataset& dataset, const Model* model, const std::string& folder, Shard shard,
                        const Arguments& given) {
  const Stopwatch watch;
  const std::optional<DescriptorOptions> stored = model != nullptr ? model->input.descriptor : dataset.kind.descriptor;
  const Extraction result =
      extract(dataset, folder, {cli::recipe_of(given, stored).descriptor, model, shard}, given.job.compute);
  return report(result, folder, watch.seconds(), Format::json);
}

void bind_kind(nb::module_& module) {
  nb::class_<FeatureKind>(module, "Kind")
      .def("__init__",
           [](FeatureKind* self, const std::string& settings) {
             new (self) FeatureKind(feature_kind_from(Json::parse(settings)));
           })
      .def_static("asked",
                  [](const Arguments& options) -> std::optional<FeatureKind> {
                    const std::optional<DescriptorOptions> descriptor = cli::recipe_of(options).descriptor;
                    if (descriptor && !descriptor->has_size()) {
                      throw OptionError("features do not tell their images' size; pass size=(height, width)");
                    }
                    return descriptor ? std::optional(FeatureKind::of(*descriptor)) : std::nullopt;
                  })
      .def_prop_ro("settings", [](const FeatureKind& kind) { return to_json(kind).dump(); })
      .def_prop_ro("lengths", [](const FeatureKind& kind) {
        std::vector<Index> lengths;
        for (const Block& block : kind.blocks) lengths.push_back(block.length);
        return lengths;
      });
}

}  // namespace

void bind_datasets(nb::module_& module) {
  using nb::arg;
  bind_kind(module);
  nb::class_<Dataset> type(module, "Dataset");
  for (const auto& [name, member] :
       {std::pair("paths", &Sample::path), {"identities", &Sample::identity}, {"cameras", &Sample::camera}}) {
    type.def_prop_rw(
        name, [field = member](const Dataset& dataset) { return column(dataset, field); },
        [field = member](Dataset& dataset, const nb::list& values) { set_column(dataset, field, values); });
  }
  type.def_static("open", open_paths)
      .def_static("of_images", of_images)
      .def_static("of_rows",
                  [](const HostArray& rows, const FeatureKind& kind) { return dataset_of_rows(strided(rows), kind); })
      .def_static("numbered", [](const std::string& name,
                                 Index count) { return Dataset{.samples = numbered_samples(name, count)}; })
      .def_rw("name", &Dataset::name)
      .def("__len__", &Dataset::size)
      .def_prop_ro("boxes", boxes_of)
      .def("kind",
           [](const Dataset& dataset, const Arguments& options) {
             return call(options, [&](const Arguments& given) { return asked_kind(dataset, given); });
           })
      .def(
          "rows",
          [](const Dataset& dataset, const Model* model, const Arguments& options) {
            return to_numpy(call(options, [&](const Arguments& given) { return rows_of(dataset, model, given); }));
          },
          arg().none(), arg())
      .def(
          "write_shard",
          [](const Dataset& dataset, const Model* model, nb::handle folder, int index, int count,
             const Arguments& options) {
            return call(options, [&, path = from_python(folder)](const Arguments& given) {
              return write_shard(dataset, model, path, {index, count}, given);
            });
          },
          arg().none(), arg(), arg(), arg(), arg());
}

}  // namespace gaussid::python
