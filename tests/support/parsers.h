#pragma once

#include <string_view>

namespace gaussid::test {

/// Hands bytes to one of gaussid's own parsers: npy, model, manifest, names or image. The parser may throw Error, which
/// this swallows; anything else that happens is a fault.
void feed_parser(std::string_view parser, std::string_view bytes);

}  // namespace gaussid::test
