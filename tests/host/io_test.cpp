#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "host/core/text.h"
#include "host/io/csv.h"
#include "host/io/npy.h"
#include "host/io/settings_json.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

RC_GTEST_PROP(Csv, ReadsBackWhatItWroteAndNoCellIsAFormula, ()) {
  const auto cell = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1 ,;\t\"'=+-@\n\r\xc3\xa9")));
  std::string text;
  append_csv_row(text, {"path", "other"});
  const std::size_t start = text.size();
  append_csv_row(text, {cell, "x"});
  const char first = text[text[start] == '"' ? start + 1 : start];
  RC_ASSERT(std::string_view("=+-@\t\r").find(first) == std::string_view::npos || whole_number(cell).has_value());

  const std::string path = testing::TempDir() + "gaussid-cell.csv";
  const File file = File::open_for_writing(path);
  file.resize(0);
  file.write(0, text);
  CsvRow read;
  read_csv(
      path, std::array<std::string_view, 1>{"path"}, [](const CsvRow&) {}, [&](CsvRow& row, Index) { read = row; });
  RC_ASSERT(read == (CsvRow{cell, "x"}));
}

RC_GTEST_PROP(Npy, ADamagedHeaderParsesOrIsRefused, (std::uint8_t position, char value)) {
  std::string header = npy_header(12, 345);
  header[position % header.size()] = value;
  try {
    const NpyLayout layout = parse_npy_header(header);
    RC_ASSERT(layout.rows > 0 && layout.cols > 0 && layout.data_offset <= kNpyHeaderBytes);
  } catch (const Error&) {
    RC_ASSERT(header != npy_header(12, 345));
  }
}

TEST(Json, WholeNumbersAreNeitherRoundedNorWrapped) {
  const auto read = [](const char* text) { return reading_json("file", [&] { return Json::parse(text).get<int>(); }); };
  EXPECT_EQ(read("-5"), -5);
  EXPECT_EQ(read("5.0"), 5);
  for (const char* text : {"5.7", "4294967301", "6.8e117"}) {
    EXPECT_THAT([&] { read(text); }, FailsWith("is not a whole number, or is too large")) << text;
  }
  EXPECT_EQ(Json::parse("18446744073709551615").get<std::uint64_t>(), UINT64_MAX);
}

TEST(NaturalOrder, ComparesNumbersAndKeepsFoldersTogether) {
  const std::vector<std::string> sorted{"01.png",    "1.png",      "2.png",    "10.png",   "s1/2.pgm",
                                        "s1/10.pgm", "s1 b/1.pgm", "s2/1.pgm", "s10/1.pgm"};
  std::vector<std::string> names(sorted.rbegin(), sorted.rend());
  std::sort(names.begin(), names.end(), natural_less);
  EXPECT_EQ(names, sorted);
}

}  // namespace
}  // namespace gaussid::test
