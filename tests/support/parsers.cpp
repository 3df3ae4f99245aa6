#include "tests/support/parsers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "host/core/text.h"
#include "host/evaluate/labels.h"
#include "host/image/codecs.h"
#include "host/io/layouts.h"
#include "host/io/manifest.h"
#include "host/io/model_file.h"
#include "host/io/npy.h"

namespace gaussid::test {
namespace {

std::string file_of(std::string_view bytes) {
  static const std::string kPath = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  const File file = File::open_for_writing(kPath);
  file.resize(0);
  file.write(0, bytes);
  return kPath;
}

void read_list(std::string_view bytes) {
  const Dataset dataset{.samples = read_manifest(file_of(bytes))};
  make_protocol(dataset, {.trials = dataset.own_splits() > 0 ? std::nullopt : std::optional(1)});
}

/// A path on each line.
void read_names(std::string_view bytes) {
  std::vector<std::string> paths;
  std::istringstream lines{std::string(bytes)};
  for (std::string line; std::getline(lines, line);) paths.push_back("/data/" + line);
  std::sort(paths.begin(), paths.end(), natural_less);
  for (auto a = paths.begin(); a != paths.end(); ++a) {
    const auto out_of_order = [&](const std::string& b) { return natural_less(b, *a); };
    if (std::any_of(a, paths.end(), out_of_order)) throw std::logic_error("natural order is not an order");
  }
  make_protocol(label_images("/data", paths), {.trials = 1});
}

/// Only the formats that no library decodes.
void read_picture(std::string_view bytes) {
  const Bytes data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (bytes.starts_with('P') || is_run_length_bmp(data)) decode_image(data);
}

}  // namespace

void feed_parser(std::string_view parser, std::string_view bytes) try {
  if (parser == "npy") {
    read_npy(file_of(bytes));
  } else if (parser == "model") {
    model_from_bytes(bytes, "input");
  } else if (parser == "manifest") {
    read_list(bytes);
  } else if (parser == "names") {
    read_names(bytes);
  } else if (parser == "image") {
    read_picture(bytes);
  } else {
    throw std::invalid_argument("there is no such parser");
  }
} catch (const Error&) {
}

}  // namespace gaussid::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::string kParser = std::getenv("GAUSSID_PARSER");
  gaussid::test::feed_parser(kParser, {data, size});
  return 0;
}
