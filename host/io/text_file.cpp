#include "host/io/text_file.h"

#include "gaussid/error.h"
#include "host/io/file.h"

namespace gaussid {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

std::string read_text(const std::string& path) {
  std::string text = read_file(path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\0') != std::string::npos) throw Error(path + ": this is not UTF-8 text; save it as UTF-8");
  return text;
}

void for_each_line(std::string_view text, const std::function<void(std::string_view, Index)>& visit) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.size(), text.starts_with("\r\n") ? 2 : 1));
    if (line.find_first_not_of(",; \t") != std::string_view::npos && !line.starts_with('#')) visit(line, number);
  }
}

}  // namespace gaussid
