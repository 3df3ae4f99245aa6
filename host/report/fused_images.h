#pragma once

#include "gaussid/image_fusion.h"
#include "host/report/report.h"

namespace gaussid {

std::string report(const FusedFiles& files, const ImageFusionOptions& options, const std::string& output,
                   double total_seconds, Format format);

}  // namespace gaussid
