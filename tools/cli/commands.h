#pragma once

#include "tools/cli/arguments.h"

namespace gaussid::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kDoneButForUnreadable = 3 };

int run_command(const Arguments& arguments);
int extract_command(const Arguments& arguments);
int train_command(const Arguments& arguments);
int evaluate_command(const Arguments& arguments);
int study_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int bench_command(const Arguments& arguments);
int info_command(const Arguments& arguments);
int synthesize_command(const Arguments& arguments);

}  // namespace gaussid::cli
