#include "tests/support/parsers.h"

#include "host/io/file.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

TEST(Parsers, ReadOrRefuseTheFuzzersSeedsAndFindings) {
  int inputs = 0;
  for (const fs::path folder : fs::directory_iterator(case_file("fuzz"))) {
    for (const fs::path input : fs::directory_iterator(folder)) {
      EXPECT_NO_THROW(feed_parser(folder.filename().native(), read_file(input))) << input;
      ++inputs;
    }
  }
  EXPECT_GT(inputs, 5);
}

}  // namespace
}  // namespace gaussid::test
