// A gallery in memory.

#include <cmath>

#include "gaussid/gallery.h"
#include "host/core/stopwatch.h"
#include "host/core/vectors.h"
#include "host/io/model_file.h"
#include "host/report/gallery_report.h"
#include "tools/python/native/call.h"

namespace gaussid::python {
namespace {

Gallery gallery_of(const Model& model, const HostArray& vectors, const nb::list& paths, const nb::list& identities) {
  std::vector<Sample> samples(paths.size());
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = {from_python(paths[i]), from_python(identities[i])};
  return call({}, [&, view = strided(vectors)](const Arguments&) {
    return Gallery(model_from_bytes(model_bytes(model), "the model"), finite_copy(view), samples);
  });
}

/// The gallery's entries as a dataset without images.
Dataset entries_of(const Gallery& gallery) {
  Dataset entries;
  for (Index i = 0; i < gallery.size(); ++i) entries.samples.push_back(gallery.sample(i));
  return entries;
}

std::string search(const Gallery& gallery, const Dataset& queries, const SearchOptions& asked,
                   const Arguments& options) {
  return call(options, [&](const Arguments& given) {
    const Stopwatch watch;
    const Search found = gallery.search(queries, asked, given.job.compute);
    return report(found, watch.seconds(), Format::json);
  });
}

/// Distances and entries, filled up with infinity and -1.
nb::tuple nearest(const Gallery& gallery, const HostArray& vectors, const SearchOptions& asked,
                  const Arguments& options) {
  const auto neighbors = call(options, [&, view = strided(vectors)](const Arguments& given) {
    return gallery.nearest(finite_copy(view), asked, given.job.compute);
  });
  Matrix<float> distances(std::ssize(neighbors), std::min<Index>(asked.top, gallery.size()));
  Matrix<Index> entries(distances.rows(), distances.cols());
  for (Index q = 0; q < entries.rows(); ++q) {
    for (Index k = 0; k < entries.cols(); ++k) {
      const Neighbor neighbor = k < std::ssize(neighbors[q]) ? neighbors[q][k] : Neighbor{-1, HUGE_VALF};
      distances(q, k) = neighbor.distance;
      entries(q, k) = neighbor.entry;
    }
  }
  return nb::make_tuple(to_numpy(std::move(distances)), to_numpy(std::move(entries)));
}

}  // namespace

void bind_gallery(nb::module_& module) {
  nb::class_<SearchOptions>(module, "SearchOptions").def(nb::init<int, bool, std::optional<double>>());
  nb::class_<Gallery>(module, "Gallery")
      .def_static("load",
                  [](nb::handle file) {
                    return call({}, [path = from_python(file)](const Arguments&) { return Gallery(path); });
                  })
      .def_static("of", gallery_of)
      .def("__len__", &Gallery::size)
      .def_prop_ro("model", &Gallery::model)
      .def("entries", entries_of)
      .def("search", search)
      .def("nearest", nearest);
}

}  // namespace gaussid::python
