#pragma once

#include "host/report/report.h"

namespace gaussid {

std::string report_pictures(Index count, const std::string& folder, Format format);

}  // namespace gaussid
