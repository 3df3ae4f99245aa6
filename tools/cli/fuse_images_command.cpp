#include "gaussid/error.h"
#include "host/core/stopwatch.h"
#include "host/report/fused_images.h"
#include "tools/cli/commands.h"

namespace gaussid::cli {
namespace {

struct FuseImagesOptions {
  ImageFusionOptions fusion;
  bool wavelet_typed = false;
};

Outcome fuse_images_command(const Arguments& arguments, const FuseImagesOptions& own) {
  const Stopwatch watch;
  if (own.wavelet_typed && own.fusion.rule != ImageRule::wavelet)
    throw OptionError("--wavelet and --levels need --rule wavelet");
  const FusedFiles files = fuse_image_files(arguments.inputs.at(0), arguments.inputs.at(1), arguments.output,
                                            own.fusion, arguments.job.skip_unreadable, arguments.job.compute.monitor);
  return {report(files, own.fusion, arguments.output, watch.seconds(), arguments.format)};
}

}  // namespace

void add_fuse_images(Program& program) {
  Arguments& a = program.arguments;
  auto added = program.add(fuse_images_command, "fuse images", "Fuse aligned visible and thermal images into gray ones",
                           "visible/ thermal/ -o fused/ --rule wavelet");
  FuseImagesOptions& own = added.second;
  added.first.inputs("INPUT", "VISIBLE and THERMAL: two images, or two folders of the same structure", 2, 2)
      .output("A .png file, or a folder")
      .choice<ImageRule>("--rule", "Default: average", [&own](ImageRule rule) { own.fusion.rule = rule; })
      .choice<Wavelet>("--wavelet", "Default: db2",
                       [&own](Wavelet wavelet) {
                         own.fusion.wavelet = wavelet;
                         own.wavelet_typed = true;
                       })
      .on<int>("--levels", "N", "Of the wavelet transform. Default: 3",
               [&own](int levels) {
                 own.fusion.levels = levels;
                 own.wavelet_typed = true;
               })
      .flag("--stretch", "First stretch each image from black to white, as raw thermal images need",
            [&own](bool on) { own.fusion.stretch = on; })
      .flag("--resize", "Bring each visible image to its thermal partner's size",
            [&own](bool on) { own.fusion.resize = on; })
      .flag("--skip-unreadable", "Go on without pairs that are unreadable or of unequal size",
            [&a](bool on) { a.job.skip_unreadable = on; })
      .on<int>("--threads", "N", "Default: all cores", [&a](int threads) { a.threads = threads; });
}

}  // namespace gaussid::cli
