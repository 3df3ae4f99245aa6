#include "tools/cli/commands.h"

namespace gaussid::cli {

void add_gallery(Program& /*program*/) {}

}  // namespace gaussid::cli
