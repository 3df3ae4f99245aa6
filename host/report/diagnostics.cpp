#include <fmt/format.h>

#include <set>

#include "host/report/score_folder_report.h"
#include "host/report/score_tables.h"
#include "kernels/algebra/algebra.h"

namespace gaussid {
namespace {

std::string written(const Json& object, Format format) {
  return format == Format::json ? to_text(object) : as_lines(object);
}

/// Counts the samples that have one of these roles in the first split; all samples for 0.
Json counts_of(std::span<const Sample> samples, unsigned roles = 0) {
  Index images = 0, junk = 0;
  std::set<std::string_view> identities, cameras;
  for (const Sample& sample : samples) {
    if (roles != 0 && (static_cast<unsigned char>(sample.roles.front()) & roles) == 0) continue;
    ++images;
    junk += sample.identity == "-1" ? 1 : 0;
    if (!sample.identity.empty() && sample.identity != "-1") identities.insert(sample.identity);
    if (!sample.camera.empty()) cameras.insert(sample.camera);
  }
  Json counts{{"images", images}, {"identities", identities.size()}, {"cameras", cameras.size()}};
  if (junk > 0) counts["junk"] = junk;
  return counts;
}

}  // namespace

std::string report(const std::vector<Check>& checks, Format format) {
  Json json{{"passed", std::all_of(checks.begin(), checks.end(), [](const Check& check) { return check.passed(); })}};
  std::vector<TextRow> rows{{"way", "computes", "error", "tolerance", ""}};
  for (const Check& check : checks) {
    rows.push_back({check.way, check.subject, fmt::format("{:.1e}", check.error),
                    fmt::format("{:.0e}", check.tolerance), check.passed() ? "ok" : "FAILED " + check.failure});
    json["checks"].push_back({{"way", check.way},
                              {"subject", check.subject},
                              {"error", check.error},
                              {"tolerance", check.tolerance},
                              {"passed", check.passed()},
                              {"failure", check.failure}});
  }
  return format == Format::json ? to_text(json) : aligned(rows, 5);
}

std::vector<TextRow> limit_rows(const Benchmark& benchmark) {
  std::vector<TextRow> rows{{"limit", "GFLOP/s", "copy GB/s"}};
  for (const Limit& limit : benchmark.limits) {
    rows.push_back({limit.way, fmt::format("{:.0f}", limit.operations_per_second / 1e9),
                    fmt::format("{:.1f}", limit.copy_bytes_per_second / 1e9)});
  }
  return rows;
}

std::vector<TextRow> rate_rows(const Benchmark& benchmark) {
  std::vector<TextRow> rows{{"stage", "way", "threads", "batch", "images/s", "of limit"}};
  for (const Rate& rate : benchmark.rates) {
    rows.push_back({rate.stage, rate.way, std::to_string(rate.threads),
                    rate.batch > 0 ? std::to_string(rate.batch) : "", fmt::format("{:.0f}", rate.images_per_second),
                    rate.share_of_limit ? fmt::format("{:.0f}%", 100 * *rate.share_of_limit) : ""});
  }
  return rows;
}

std::string report(const Benchmark& benchmark, Format format) {
  Json json{{"hardware", benchmark.hardware}, {"input", benchmark.input}};
  const std::string heading = as_lines(json);
  for (const Limit& limit : benchmark.limits) {
    json["limits"].push_back({{"way", limit.way},
                              {"operations_per_second", limit.operations_per_second},
                              {"copy_bytes_per_second", limit.copy_bytes_per_second}});
  }
  for (const Rate& rate : benchmark.rates) {
    json["rates"].push_back({{"stage", rate.stage},
                             {"way", rate.way},
                             {"threads", rate.threads},
                             {"batch", rate.batch > 0 ? Json(rate.batch) : Json()},
                             {"images_per_second", rate.images_per_second},
                             {"share_of_limit", rate.share_of_limit ? Json(*rate.share_of_limit) : Json()}});
  }
  return format == Format::json
             ? to_text(json)
             : fmt::format("{}\n{}\n{}", heading, aligned(limit_rows(benchmark), 1), aligned(rate_rows(benchmark), 2));
}

std::string describe(const Dataset& dataset, Format format) {
  Json json{{"path", dataset.name}, {"layout", dataset.layout}};
  json.update(counts_of(dataset.samples));
  json["protocol"] = dataset.own_splits() > 0 ? dataset.protocol : "none of its own: seeded random splits by identity";
  if (dataset.multi_shot) json["multi_shot"] = true;
  if (dataset.own_splits() > 0) {
    json["splits"] = dataset.own_splits();
    for (const auto& [name, role] :
         {std::pair("train", kTrain), {"query", kQuery}, {"gallery", kGallery}, {"query_pool", kQueryPool}}) {
      if (Json counts = counts_of(dataset.samples, role); counts["images"] != 0) json[name] = counts;
    }
  }
  if (dataset.features) {
    json["columns"] = dataset.features->cols();
    json["settings"] = to_json(dataset.kind);
    json["skipped"] = dataset.skipped;
  }
  return written(json, format);
}

std::string describe(const Matcher& scores, Format format) {
  Json json{{"path", scores.name}, {"layout", "score folder"}};
  if (!scores.protocol.empty()) json["protocol"] = scores.protocol;
  if (scores.multi_shot) json["multi_shot"] = true;
  json.update({{"splits", scores.splits.size()},
               {"query", counts_of(scores.splits.front().queries)},
               {"gallery", counts_of(scores.splits.front().gallery)},
               {"settings", Json::parse(scores.settings)},
               {"skipped", scores.skipped}});
  return written(json, format);
}

std::string describe(const Model& model, Format format) {
  return written({{"model", id_of(model)},
                  {"settings", to_json(model)},
                  {"input_length", length_of(model.input.blocks)},
                  {"length", model.length()}},
                 format);
}

std::string describe_build(const std::string& hardware, Format format) {
  Json json{{"version", GAUSSID_VERSION}, {"hardware", hardware}, {"threads", thread_count()}};
  for (const InstructionSet set : instruction_sets()) json["instruction_sets"].push_back(name_of(set));
  json["openblas_kernels"] = blas_kernels();
  const GpuSurvey survey = survey_gpus();
  json["gpus"] = Json::array();
  for (const Gpu& gpu : survey.gpus)
    json["gpus"].push_back({{"name", gpu.name}, {"memory_mib", gpu.memory_bytes >> 20U}});
  if (survey.gpus.empty()) json["no_cuda"] = survey.why_none;
  return written(json, format);
}

}  // namespace gaussid
