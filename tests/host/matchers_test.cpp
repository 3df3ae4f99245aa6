#include "gaussid/matchers.h"

#include <unistd.h>

#include "host/core/vectors.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

/// One probe of identity b, against a, b and c.
Matcher matcher_of(const char* name, Matrix<float> distances) {
  return {
      name,
      {{std::make_shared<RowsInMemory>(std::move(distances)), {{"probe", "b"}}, {{"1", "a"}, {"2", "b"}, {"3", "c"}}}}};
}

std::vector<float> first_row(const Matcher& matcher) {
  std::vector<float> row(3);
  matcher.splits.front().distances->read(indices(1), {row.data(), 1, 3});
  return row;
}

TEST(Matchers, FuseInMemoryAndSurviveSaving) {
  const Matcher fused = fuse_scores(std::vector{matcher_of("one", matrix_of<float>({{0, 1, 4}})),
                                                matcher_of("two", matrix_of<float>({{HUGE_VALF, 10, 30}}))})
                            .fused;
  EXPECT_THAT(first_row(fused), testing::ElementsAre(0.5, 0.125, 1));
  const std::string folder = testing::TempDir() + "gaussid-matchers-" + std::to_string(getpid());
  save_scores(fused, folder);
  const Matcher opened = open_scores(folder);
  EXPECT_EQ(first_row(opened), first_row(fused));
  EXPECT_EQ(evaluate(opened).splits.front().rank(1), 1);
  std::filesystem::remove_all(folder);
}

TEST(Matchers, NameWhatIsWrong) {
  const Matcher fine = matcher_of("fine", matrix_of<float>({{0, 1, 2}})),
                narrow = matcher_of("narrow", matrix_of<float>({{0, 1}})),
                broken = matcher_of("broken", matrix_of<float>({{0, NAN, 2}}));
  EXPECT_THAT([&] { fuse_ranks(std::vector{fine, narrow}); }, FailsWith("narrow: the distances need"));
  EXPECT_THAT([&] { evaluate(broken); }, FailsWith("broken: row 0"));
  EXPECT_THAT([&] { fuse_scores(std::vector{fine, broken}); }, FailsWith("NaN"));
}

}  // namespace
}  // namespace gaussid::test
