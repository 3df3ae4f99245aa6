#include "tools/cli/options.h"

namespace gaussid::cli {

Options& Options::matching() {
  group_ = "Matching";
  const auto rerank = [&match = a_.match]() -> RerankOptions& {
    return match.rerank ? *match.rerank : match.rerank.emplace();
  };
  flag("--multi-shot,!--no-multi-shot", "Rank persons by mean distance. Default for CUHK01 and CUHK03's classic splits",
       [&a = a_](bool on) { a.match.multi_shot = on; });
  flag("--rerank", "k-reciprocal re-ranking", [rerank](bool on) {
    if (on) rerank();
  });
  flag("--rerank-squared", "Re-rank as torchreid's engine does, which squares the distances twice",
       [rerank](bool on) { rerank().square_twice = on; });
  on<int>("--rerank-k1", "K", "Default: 20", [rerank](int k) { rerank().k1 = k; });
  on<int>("--rerank-k2", "K", "Default: 6", [rerank](int k) { rerank().k2 = k; });
  return on<double>("--rerank-mix", "L", "The original distance's share. Default: 0.3",
                    [rerank](double mix) { rerank().mix = mix; });
}

}  // namespace gaussid::cli
