#include "host/core/stopwatch.h"
#include "host/io/gallery_file.h"
#include "host/report/gallery_report.h"
#include "tools/cli/commands.h"
#include "tools/cli/result_options.h"

namespace gaussid::cli {
namespace {

constexpr const char* kGalleryAndInputs =
    "The gallery's file, then images, folders, CSV lists, MOT files or feature folders";

/// The inputs that follow the gallery.
Dataset open_rest(Arguments arguments) {
  arguments.inputs.erase(arguments.inputs.begin());
  return open_inputs(arguments).dataset;
}

ExitStatus status_of(const JobRecord& record, const Arguments& arguments) {
  return record.skipped > 0 && !arguments.job.skip_unreadable ? kDoneButForUnreadable : kDone;
}

/// What was typed; without a preset, the method defaults to none.
Recipe first_recipe(Arguments arguments, const std::optional<DescriptorOptions>& stored) {
  if (!arguments.preset) {
    arguments.recipe_changes.insert(arguments.recipe_changes.begin(),
                                    [](Recipe& recipe) { recipe.method = Method::none; });
  }
  return recipe_of(arguments, stored);
}

Outcome enroll_command(const Arguments& arguments, const std::string& identity) {
  const Stopwatch watch;
  const std::string gallery = arguments.inputs.front();
  const bool blank = GalleryFile::is_blank(gallery);
  std::optional<Model> model;
  if (!arguments.model.empty()) {
    model = load_model_for(arguments);
  } else if (!blank) {
    model = gallery_model(gallery);
    const Distance distance = model->distance;
    model = with_options(std::move(*model), "the model in " + gallery, arguments);
    if (model->distance != distance) throw Error(gallery + " was made for another distance; leave out --distance");
  }
  const Dataset dataset = open_rest(arguments);
  EnrollOptions options{.model = model ? &*model : nullptr, .identity = identity};
  if (!model) options.recipe = first_recipe(arguments, dataset.kind.descriptor);
  const Enrollment result = enroll(gallery, dataset, options, arguments.job.compute);
  return {report(result, gallery, watch.seconds(), arguments.format), status_of(result.record, arguments)};
}

struct SearchCommandOptions {
  SearchOptions search;
  ReportOptions report;
};

Outcome search_command(const Arguments& arguments, const SearchCommandOptions& own) {
  const Stopwatch watch;
  validate(own.search);
  own.report.check();
  { const GalleryFile is_there(arguments.inputs.front(), GalleryFile::kRead); }
  const Dataset queries = open_rest(arguments);
  const Stopwatch loading;
  const Gallery gallery(arguments.inputs.front(), queries.size());
  const double load_seconds = loading.seconds();
  Search search = gallery.search(queries, own.search, arguments.job.compute);
  search.record.seconds["load"] = load_seconds;
  return with_saved_files({report(search, watch.seconds(), arguments.format), status_of(search.record, arguments)},
                          [&] {
                            if (!own.report.file.empty())
                              save_report(search, queries, own.report.file, own.report.page);
                          });
}

Outcome list_command(const Arguments& arguments, const bool& identities) {
  const std::vector<Sample> entries = list_gallery(arguments.inputs.front());
  return {identities ? list_identities(entries, arguments.format) : list_entries(entries, arguments.format)};
}

Outcome remove_command(const Arguments& arguments, const bool& identities) {
  const std::string gallery = arguments.inputs.front();
  const std::vector<std::string> names(arguments.inputs.begin() + 1, arguments.inputs.end());
  const Index removed = identities ? remove_identities(gallery, names) : remove_images(gallery, names);
  return {report_removal(removed, gallery, arguments.format)};
}

void add_enroll(Program& program) {
  auto [options, identity] =
      program.add(enroll_command, "enroll", "Add images to a gallery file; run it again to resume",
                  "people.db photos/ --model model.safetensors");
  options.inputs("GALLERY_AND_INPUTS", kGalleryAndInputs, 2, kAny)
      .value("--model", "FILE", program.arguments.model,
             "For a new gallery. Default: a model that only normalizes (--method none --norm l2)")
      .value("--identity", "NAME", identity, "Who is in all of these images. Default: as the inputs are labeled")
      .descriptor()
      .recipe()
      .dataset()
      .running();
}

void add_search(Program& program) {
  auto [options, own] =
      program.add(search_command, "search", "Find the nearest images in a gallery", "people.db visitor.jpg --top 5");
  options.inputs("GALLERY_AND_INPUTS", kGalleryAndInputs, 2, kAny)
      .value("--top", "K", own.search.top, "Matches for each query. Default: 10")
      .flag("--by-identity", "One match for each identity: its nearest image",
            [&search = own.search](bool on) { search.by_identity = on; })
      .on<double>("--threshold", "D", "Leave out farther matches; a query without any is unknown",
                  [&search = own.search](double distance) { search.threshold = distance; })
      .dataset();
  add_page_options(options, own.report).running();
}

void add_upkeep(Program& program) {
  program.add_parent("gallery", "List or remove what a gallery holds");
  auto [list, counts] = program.add(list_command, "gallery list", "Print a gallery's images as CSV", "people.db");
  list.inputs("GALLERY", "The gallery's file", 1, 1)
      .flag("--identities", "List the identities, with their counts of images", [&own = counts](bool on) { own = on; });
  auto [remove, people] =
      program.add(remove_command, "gallery remove", "Remove images or identities", "people.db --identity ann");
  remove
      .inputs("GALLERY_AND_NAMES", "The gallery's file, then images, folders or boxes ('frame.jpg [x,y,w,h]')", 2, kAny)
      .flag("--identity,--identities", "The names are identities", [&own = people](bool on) { own = on; });
}

}  // namespace

void add_gallery(Program& program) {
  add_enroll(program);
  add_search(program);
  add_upkeep(program);
}

}  // namespace gaussid::cli
