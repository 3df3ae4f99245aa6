#include "tools/cli/commands.h"

namespace gaussid::cli {

void add_fuse(Program& /*program*/) {}

}  // namespace gaussid::cli
