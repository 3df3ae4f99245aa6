#pragma once

// Results to look at: figures for a paper, and one self-contained page.

#include "gaussid/diagnostics.h"
#include "gaussid/pipeline.h"

namespace gaussid {

struct Search;

/// Writes cmc, roc and, if there are impostor probes, open_set, each as .svg and .csv, with the results overlaid.
void save_curves(std::span<const Evaluation> results, const std::filesystem::path& folder);

struct PageOptions {
  bool worst_first = false;  ///< The page opens with the worst queries. Its reader can always switch.
};

/// The page has rows of matches and camera pairs for the results whose ScoreOptions asked for them.
void save_report(std::span<const Evaluation> results, const std::filesystem::path& file,
                 const PageOptions& options = {});

/// `queries` is what was searched for. The matches' pictures are read from their files, where those still exist.
void save_report(const Search& search, const Dataset& queries, const std::filesystem::path& file,
                 const PageOptions& options = {});

void save_report(const Benchmark& benchmark, const std::filesystem::path& file);

/// These throw Error if saving would replace something that gaussid did not write, as saving does too.
void check_curves_destination(const std::filesystem::path& folder);
void check_report_destination(const std::filesystem::path& file);

}  // namespace gaussid
