#include "tools/cli/commands.h"

int main(int count, char** words) { return gaussid::cli::run_program({words + 1, words + count}); }
