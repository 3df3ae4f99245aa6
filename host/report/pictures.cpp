#include "host/report/pictures.h"

#include "host/core/text.h"
#include "host/io/settings_json.h"

namespace gaussid {

std::string report_pictures(Index count, const std::string& folder, Format format) {
  if (format == Format::json) return to_text({{"output", folder}, {"pictures", count}});
  return "Wrote " + counted(count, "picture") + " to " + folder + ".\n";
}

}  // namespace gaussid
