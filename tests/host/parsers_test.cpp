#include "tests/support/parsers.h"

#include "host/io/file.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

TEST(Parsers, ReadOrRefuseTheFuzzersSeedsAndFindings) {
  int inputs = 0;
  for (const fs::directory_entry& folder : fs::directory_iterator(case_file("fuzz"))) {
    for (const fs::directory_entry& input : fs::directory_iterator(folder)) {
      EXPECT_NO_THROW(feed_parser(folder.path().filename().native(), read_file(input.path()))) << input.path();
      ++inputs;
    }
  }
  EXPECT_GT(inputs, 5);
}

}  // namespace
}  // namespace gaussid::test
