#pragma once

#include "gaussid/pipeline.h"
#include "host/io/settings_json.h"

namespace gaussid {

/// How every job's result ends: its device, notes and times.
void add_record(Json& json, const JobRecord& record, double total_seconds);
std::string record_text(const JobRecord& record, double total_seconds);

}  // namespace gaussid
