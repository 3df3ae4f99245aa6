#include <fmt/core.h>

#include "gaussid/diagnostics.h"
#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/image/codecs.h"
#include "host/image/synthetic.h"
#include "host/io/folder_draft.h"

namespace gaussid {

void write_synthetic_dataset(const fs::path& folder, int identities, int shots) {
  if (identities < 1 || shots < 1) throw OptionError("identities and shots must be at least 1");
  const FolderDraft output(folder);
  for (const int camera : {0, 1}) {
    const fs::path images = output.path() / (camera == 0 ? "cam_a" : "cam_b");
    fs::create_directories(images);
    parallel_for(Index{identities} * shots, [&](Index i) {
      const int identity = static_cast<int>(i / shots) + 1, shot = static_cast<int>(i % shots);
      const std::vector<std::uint8_t> bytes = encode_jpeg(synthetic_person(identity, camera, shot));
      File::open_for_writing(images / fmt::format("{:04}_{}.jpg", identity, shot))
          .write(0, bytes.data(), std::ssize(bytes));
    });
  }
  replace_file(output.path() / "README.txt",
               "Synthetic: figures drawn by gaussid. Scores on them say nothing about real people.\n");
  output.commit();
}

}  // namespace gaussid
