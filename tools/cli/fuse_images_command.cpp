#include "tools/cli/commands.h"

namespace gaussid::cli {

void add_fuse_images(Program& /*program*/) {}

}  // namespace gaussid::cli
