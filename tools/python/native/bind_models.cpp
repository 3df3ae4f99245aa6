// Training, models and normalizers.

#include "host/evaluate/labels.h"
#include "host/io/model_file.h"
#include "host/io/settings_json.h"
#include "tools/python/native/call.h"

namespace gaussid::python {
namespace {

template <class T>
using Values = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

Model train_on(const Dataset& dataset, std::vector<Member> members, const Arguments& given) {
  return train(dataset, std::move(members), cli::recipe_of(given, dataset.kind.descriptor), given.job).model;
}

/// With the labels and the training part that the program would find.
Model train_on_inputs(const Arguments& given) {
  validate(given.split);
  auto [dataset, protocol] = cli::open_inputs(given);
  if (given.splits.empty()) protocol = training_protocol(dataset, given.split);
  if (!protocol.description.empty()) {
    given.job.compute.monitor.notice("only the training part of split 1 was used (" + protocol.description + ")");
  }
  return train_on(dataset, std::move(protocol.splits.front().train), given);
}

/// Of a property, which keeps its model alive.
auto read_only(const Matrix<float>& rows) {
  return nb::ndarray<nb::numpy, const float>(
      rows.data(), {static_cast<std::size_t>(rows.rows()), static_cast<std::size_t>(rows.cols())});
}

/// Its mean and its whiteners.
nb::tuple fit_normalizer_to(const Dataset& rows, const Arguments& options) {
  const Normalizer fitted = call(options, [&](const Arguments& given) {
    return fit_normalizer(*rows.features, *cli::recipe_of(given).norm, rows.kind.blocks, given.job.compute);
  });
  return nb::make_tuple(to_numpy(fitted.mean), to_numpy(fitted.whiteners));
}

auto normalized(const HostArray& rows, const FeatureKind& kind, const Values<float>& mean,
                const Values<double>& whiteners, const Arguments& options) {
  const Recipe recipe = cli::recipe_of(options);
  const Normalizer normalizer{*recipe.norm,
                              kind.blocks,
                              {mean.data(), mean.data() + mean.size()},
                              {whiteners.data(), whiteners.data() + whiteners.size()},
                              recipe.per_strip};
  if (std::ssize(normalizer.mean) != (normalizer.norm == Norm::e_l2 ? length_of(kind.blocks) : 0) ||
      std::ssize(normalizer.whiteners) != (normalizer.norm == Norm::i_l2 ? whitener_values(kind.blocks) : 0)) {
    throw Error("the normalizer was fitted with another norm; fit it again");
  }
  return to_numpy(call(options, [&, view = strided(rows)](const Arguments& given) {
    Matrix<float> values = finite_copy(view);
    normalize(normalizer, values, given.job.compute);
    return values;
  }));
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("load",
                  [](nb::handle file) {
                    return call({}, [path = from_python(file)](const Arguments&) { return load_model(path); });
                  })
      .def_static("train",
                  [](const Dataset& dataset, const Arguments& options) {
                    return call(options,
                                [&](const Arguments& given) { return train_on(dataset, members_of(dataset), given); });
                  })
      .def_static("train_on_inputs",
                  [](const nb::list& paths, const Arguments& options) {
                    return call(with_inputs(options, paths), train_on_inputs);
                  })
      .def("save",
           [](const Model& model, nb::handle file) {
             run_call({}, [&, path = from_python(file)](const Arguments&) {
               check_model_destination(path);
               save_model(model, path);
             });
           })
      .def("to_bytes",
           [](const Model& model) {
             const std::string bytes = model_bytes(model);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def_static("from_bytes",
                  [](const nb::bytes& bytes) {
                    return model_from_bytes({bytes.c_str(), bytes.size()}, "the pickled model");
                  })
      .def("reconstruct",
           [](const Model& model, const HostArray& vectors) {
             return to_numpy(call(
                 {}, [&, view = strided(vectors)](const Arguments&) { return reconstruct(model, finite_copy(view)); }));
           })
      .def_prop_ro("input", [](const Model& model) { return model.input; })
      .def_prop_ro("length", [](const Model& model) { return model.length(); })
      .def_prop_ro("settings", [](const Model& model) { return to_json(model).dump(); })
      .def_prop_ro("directions", [](const Model& model) { return read_only(model.projection.directions); });
  module.def("fit_normalizer", fit_normalizer_to);
  module.def("normalize", normalized);
}

}  // namespace gaussid::python
