// Distances and scores.

#include "gaussid/matchers.h"
#include "host/core/stopwatch.h"
#include "tools/python/native/call.h"
#include "tools/python/native/keywords.h"

namespace gaussid::python {
namespace {

/// The result's JSON, once the files that the options ask for are written.
std::string scored(const Keywords& options,
                   const std::function<Evaluation(const MatchOptions&, const Arguments&)>& score) {
  return call(options, [&](const Arguments& given) {
    const Stopwatch watch;
    const Evaluation result = score(options.report.prepare(given.match), given);
    const cli::Outcome outcome = options.report.finish({&result, 1}, report(result, watch.seconds(), Format::json));
    if (outcome.status == cli::kFailed) throw Error(outcome.failure);
    return outcome.output;
  });
}

/// Takes the samples out of the datasets.
std::string score_matrix(const HostArray& matrix, Dataset& queries, Dataset& gallery, const Keywords& options) {
  Matcher matcher{.name = "the distances"};
  matcher.splits.push_back({rows_in(strided(matrix)), std::move(queries.samples), std::move(gallery.samples)});
  return scored(options, [&](const MatchOptions& match, const Arguments&) { return evaluate(matcher, match); });
}

std::string score_features(const Dataset& queries, const Dataset& gallery, bool multi_query, const Keywords& options) {
  return scored(options, [&](MatchOptions match, const Arguments& given) {
    match.multi_query = multi_query;
    return evaluate(queries, gallery, cli::plain_model_for(given, queries, gallery), match, given.job);
  });
}

using MakeDistances = std::function<std::unique_ptr<Distances>(Matrix<float>, Matrix<float>, const Arguments&)>;

auto distance_matrix(const HostArray& queries, const HostArray& gallery, const Arguments& options,
                     const MakeDistances& make) {
  return to_numpy(call(options, [&, q = strided(queries), g = strided(gallery)](const Arguments& given) {
    return make(finite_copy(q), finite_copy(g), given)->to_matrix();
  }));
}

}  // namespace

void bind_matching(nb::module_& module) {
  module.def("score_matrix", score_matrix);
  module.def("score_features", score_features);
  module.def("rerank", [](const HostArray& queries, const HostArray& gallery, const Arguments& options) {
    return distance_matrix(queries, gallery, options, [](Matrix<float> q, Matrix<float> g, const Arguments& given) {
      return reranked_distances(std::move(q), std::move(g), *cli::recipe_of(given).distance, *given.match.rerank,
                                given.job.compute);
    });
  });
  module.def("model_distances", [](const Model& model, const HostArray& queries, const HostArray& gallery,
                                   const nb::list& gallery_ids, const Arguments& options) {
    const std::vector<std::string> identities = all_from_python(gallery_ids);
    return distance_matrix(queries, gallery, options, [&](Matrix<float> q, Matrix<float> g, const Arguments& given) {
      return model_distances(model, std::move(q), std::move(g), identities, given.job.compute);
    });
  });
}

}  // namespace gaussid::python
