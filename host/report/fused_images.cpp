#include "host/report/fused_images.h"

#include <fmt/core.h>

#include "host/core/text.h"
#include "host/io/settings_json.h"

namespace gaussid {

std::string report(const FusedFiles& files, const ImageFusionOptions& options, const std::string& output,
                   double total_seconds, Format format) {
  if (format == Format::text) {
    std::string text = fmt::format("Fused {} by the {} rule into {} in {:.2f} s.\n", counted(files.fused, "pair"),
                                   name_of(options.rule), output, total_seconds);
    if (!files.unpaired.empty()) text += counted(std::ssize(files.unpaired), "image") + " had no partner.\n";
    if (!files.skipped.empty()) text += counted(std::ssize(files.skipped), "pair") + " could not be fused.\n";
    return text;
  }
  Json settings{{"rule", name_of(options.rule)}, {"stretch", options.stretch}, {"resize", options.resize}};
  if (options.rule == ImageRule::wavelet)
    settings.update({{"wavelet", name_of(options.wavelet)}, {"levels", options.levels}});
  return to_text({{"output", output},
                  {"fused", files.fused},
                  {"unpaired", files.unpaired},
                  {"skipped", files.skipped},
                  {"settings", settings},
                  {"seconds", {{"total", total_seconds}}}});
}

}  // namespace gaussid
