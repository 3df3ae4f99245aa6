#include "host/report/scores_json.h"

#include "host/core/vectors.h"

namespace gaussid {
namespace {

constexpr Measure kMeasures[] = {
    {"rank1", "rank-1", [](const Scores& s) { return s.rank(1); }},
    {"rank5", "rank-5", [](const Scores& s) { return s.rank(5); }},
    {"rank10", "rank-10", [](const Scores& s) { return s.rank(10); }},
    {"rank20", "rank-20", [](const Scores& s) { return s.rank(20); }},
    {"mAP", "mAP", [](const Scores& s) { return s.map; }},
    {"mAP_trapezoid", "mAP (trapezoid)", [](const Scores& s) { return s.map_trapezoid; }},
    {"mINP", "mINP", [](const Scores& s) { return s.minp; }},
    {"eer", "EER", [](const Scores& s) { return s.verification ? s.verification->eer : std::nan(""); }}};

template <class Of>
double mean_over(std::span<const Scores> splits, const Of& of) {
  return sum_of(std::ssize(splits), [&](Index s) { return static_cast<double>(of(splits[s])); }) /
         static_cast<double>(splits.size());
}

/// A count that is the same in all splits stays a whole number.
Json mean_count(std::span<const Scores> splits, Index Scores::*count) {
  const double mean = mean_over(splits, [&](const Scores& s) { return s.*count; });
  return mean == std::floor(mean) ? Json(static_cast<Index>(mean)) : Json(mean);
}

template <class Part>
std::optional<Tradeoff> mean_tradeoff(std::span<const Scores> splits, std::optional<Part> Scores::*part) {
  if (!std::all_of(splits.begin(), splits.end(), [&](const Scores& s) { return (s.*part).has_value(); })) return {};
  const auto mean = [&](const auto& of) { return mean_over(splits, [&](const Scores& s) { return of(*(s.*part)); }); };
  const auto mean_point = [&](const auto& point) {
    return OperatingPoint{mean([&](const Tradeoff& t) { return point(t).threshold; }),
                          mean([&](const Tradeoff& t) { return point(t).far; }),
                          mean([&](const Tradeoff& t) { return point(t).gar; })};
  };
  const Tradeoff& first = *(splits.front().*part);
  Tradeoff result{std::llround(mean([](const Tradeoff& t) { return t.genuine; })),
                  std::llround(mean([](const Tradeoff& t) { return t.impostors; }))};
  for (std::size_t i = 0; i < first.curve.size(); ++i) {
    const OperatingPoint point = mean_point([&](const Tradeoff& t) { return t.curve[i]; });
    if (i == 0 || point.far != result.curve.back().far || point.gar != result.curve.back().gar)
      result.curve.push_back(point);
  }
  for (std::size_t i = 0; i < first.at_far.size(); ++i) {
    result.at_far.emplace_back(first.at_far[i].first,
                               mean_point([&](const Tradeoff& t) { return t.at_far[i].second; }));
  }
  if (first.at_threshold) {
    result.at_threshold = mean_point([](const Tradeoff& t) { return *t.at_threshold; });
    result.at_threshold->threshold = first.at_threshold->threshold;
  }
  return result;
}

/// JSON has no NaN and no infinity.
Json number(double value) { return std::isfinite(value) ? Json(value) : Json(); }

/// `rate` names the share of the genuine that is accepted.
Json points_json(Json json, const Tradeoff& tradeoff, const char* rate) {
  const auto with_point = [&](Json entry, const OperatingPoint& point) {
    entry.update({{"threshold", number(point.threshold)}, {"far", point.far}, {rate, point.gar}, {"frr", point.frr()}});
    return entry;
  };
  json["at_far"] = Json::array();
  for (const auto& [far, point] : tradeoff.at_far) json["at_far"].push_back(with_point({{"target", far}}, point));
  if (tradeoff.at_threshold) json["at_threshold"] = with_point(Json::object(), *tradeoff.at_threshold);
  return json;
}

Json curve_json(const Tradeoff& tradeoff, const char* rate) {
  Json json;
  for (const OperatingPoint& point : tradeoff.curve) {
    json["far"].push_back(point.far);
    json[rate].push_back(point.gar);
    json["threshold"].push_back(number(point.threshold));
  }
  return json;
}

}  // namespace

std::span<const Measure> measures() { return kMeasures; }

double mean_of(std::span<const Scores> splits, const Measure& measure) { return mean_over(splits, measure.of); }

double deviation_of(std::span<const Scores> splits, const Measure& measure) {
  const double mean = mean_of(splits, measure), count = static_cast<double>(splits.size());
  const double variance = mean_over(splits, [&](const Scores& s) { return std::pow(measure.of(s) - mean, 2); });
  return count > 1 ? std::sqrt(variance * count / (count - 1)) : 0;
}

std::vector<double> mean_cmc(std::span<const Scores> splits) {
  Index ranks = 0;
  for (const Scores& split : splits) ranks = std::max(ranks, std::ssize(split.cmc));
  std::vector<double> cmc;
  for (Index k = 1; k <= ranks; ++k) cmc.push_back(mean_over(splits, [&](const Scores& s) { return s.rank(k); }));
  return cmc;
}

std::optional<Tradeoff> mean_roc(std::span<const Scores> splits) {
  return mean_tradeoff(splits, &Scores::verification);
}

std::optional<Tradeoff> mean_open_set(std::span<const Scores> splits) {
  return mean_tradeoff(splits, &Scores::open_set);
}

Json means_json(std::span<const Scores> splits) {
  Json json;
  for (const Measure& measure : kMeasures) json[measure.key] = number(mean_of(splits, measure));
  json["queries"] = mean_count(splits, &Scores::queries);
  json["queries_without_match"] = mean_count(splits, &Scores::unmatched);
  for (const char* key : {"verification", "open_set"}) json[key] = nullptr;
  if (const std::optional<Tradeoff> roc = mean_roc(splits)) {
    const double threshold = mean_over(splits, [](const Scores& s) { return s.verification->eer_threshold; });
    json["verification"] = points_json(
        {{"genuine_pairs", roc->genuine}, {"impostor_pairs", roc->impostors}, {"eer_threshold", number(threshold)}},
        *roc, "gar");
  }
  if (const std::optional<Tradeoff> open = mean_open_set(splits)) {
    json["open_set"] =
        points_json({{"enrolled_probes", open->genuine}, {"impostor_probes", open->impostors}}, *open, "dir");
  }
  return json;
}

Json to_json(std::span<const Scores> splits) {
  Json json = means_json(splits);
  json["cmc"] = mean_cmc(splits);
  const std::optional<Tradeoff> roc = mean_roc(splits), open = mean_open_set(splits);
  json["roc"] = roc ? curve_json(*roc, "gar") : Json();
  if (open) json["open_set"]["curve"] = curve_json(*open, "dir");
  for (const Measure& measure : kMeasures) json["std"][measure.key] = number(deviation_of(splits, measure));
  json["splits"] = splits.size();
  for (const Scores& split : splits) json["per_split"].push_back(means_json({&split, 1}));
  return json;
}

Json settings_json(const Evaluation& evaluation) {
  const bool stored = !evaluation.recorded_settings.empty();
  Json settings = stored ? Json::parse(evaluation.recorded_settings) : to_json(evaluation.settings);
  const MatchOptions& match = evaluation.match;
  settings["multi_shot"] = match.multi_shot.value_or(false);
  if (stored) return settings;
  settings["multi_query"] = match.multi_query;
  settings["rerank"] = false;
  if (const auto& rerank = match.rerank) {
    settings["rerank"] = {
        {"k1", rerank->k1}, {"k2", rerank->k2}, {"mix", rerank->mix}, {"squared", rerank->square_twice}};
  }
  return settings;
}

Json to_json(const Evaluation& evaluation) {
  Json json = to_json(evaluation.splits);
  json["dataset"] = evaluation.dataset;
  json["layout"] = evaluation.layout;
  json["protocol"] = evaluation.protocol;
  json["settings"] = settings_json(evaluation);
  return json;
}

}  // namespace gaussid
