#pragma once

#include "gaussid/gallery.h"
#include "host/report/report.h"

namespace gaussid {

std::string report(const Enrollment& enrollment, const std::string& gallery, double total_seconds, Format format);
std::string report(const Search& search, double total_seconds, Format format);
std::string report_removal(Index images, const std::string& gallery, Format format);

/// As text, these two are CSV.
std::string list_entries(std::span<const Sample> entries, Format format);
std::string list_identities(std::span<const Sample> entries, Format format);

std::string describe_gallery(const std::string& gallery, const Model& model, std::span<const Sample> entries,
                             Format format);

}  // namespace gaussid
