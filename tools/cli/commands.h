#pragma once

// The program as a library, which the executable and the Python package share.

#include "tools/cli/options.h"

namespace gaussid::cli {

/// The words after the program's name. Throws OptionError for wrong usage.
Arguments parse_arguments(std::vector<std::string> words);

/// Runs the command within its limit of threads.
Outcome execute(const Arguments& arguments);

/// Does all that the executable does, printing included, and returns its exit status.
int run_program(std::vector<std::string> words);

void add_commands(Program& program);

void add_run(Program& program);
void add_extract(Program& program);
void add_train(Program& program);
void add_evaluate(Program& program);
void add_gallery(Program& program);
void add_fuse(Program& program);
void add_fuse_images(Program& program);
void add_pictures(Program& program);
void add_study(Program& program);
void add_check(Program& program);
void add_bench(Program& program);
void add_info(Program& program);
void add_synthesize(Program& program);

}  // namespace gaussid::cli
