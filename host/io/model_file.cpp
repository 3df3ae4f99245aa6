// A model is one safetensors file: the length of a JSON header, the header, and the arrays that it describes.

#include <fmt/core.h>

#include <cstring>

#include "gaussid/model.h"
#include "host/io/file.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

constexpr std::string_view kFormat = "gaussid model";
constexpr int kFormatVersion = 1;
constexpr Index kLengthBytes = 8, kLongestHeader = 1 << 20;

struct Tensor {
  std::string name, type;
  std::vector<Index> shape;
  std::span<const std::byte> bytes;
};

/// Doubles come first, so that every array is aligned.
std::vector<Tensor> tensors_of(const Model& model) {
  const Matrix<float>& directions = model.projection.directions;
  const auto vector = [](const char* name, const char* type, const auto& values) {
    return Tensor{name, type, {std::ssize(values)}, std::as_bytes(std::span(values))};
  };
  std::vector<Tensor> tensors{vector("normalization.whiteners", "F64", model.normalizer.whiteners),
                              vector("normalization.mean", "F32", model.normalizer.mean),
                              {"projection.directions",
                               "F32",
                               {directions.rows(), directions.cols()},
                               std::as_bytes(std::span(directions.data(), directions.rows() * directions.cols()))},
                              vector("projection.center", "F32", model.projection.center)};
  std::erase_if(tensors, [](const Tensor& tensor) { return tensor.bytes.empty(); });
  return tensors;
}

struct Header {
  Json json;
  Index data_offset;
};

Header read_header(const File& file) {
  Index length = 0;
  const bool plausible =
      file.read_some(0, &length, kLengthBytes) == kLengthBytes && length > 1 && length < kLongestHeader;
  std::string text(plausible ? length : 0, '\0');
  file.read(kLengthBytes, text.data(), std::ssize(text));
  Header header{Json::parse(text, nullptr, false), kLengthBytes + std::ssize(text)};
  check_format(header.json.is_object() ? header.json.value("__metadata__", Json()) : Json(), file.path(), kFormat,
               kFormatVersion);
  return header;
}

/// Gives the model's arrays the sizes that its settings call for.
void size_arrays(Model& model, Index directions) {
  const Index length = length_of(model.input.blocks);
  if (model.normalizer.norm == Norm::e_l2) model.normalizer.mean.resize(length);
  if (model.normalizer.norm == Norm::i_l2) model.normalizer.whiteners.resize(whitener_values(model.input.blocks));
  if (model.method != Method::none) model.projection = {{directions, length}, std::vector<float>(directions)};
}

}  // namespace

std::string id_of(const Model& model) {
  std::uint64_t sum = checksum(to_json(model).dump());
  for (const Tensor& tensor : tensors_of(model)) sum = checksum(tensor.bytes.data(), tensor.bytes.size(), sum);
  return fmt::format("{:016x}", sum);
}

bool is_model_file(const fs::path& file) {
  return fs::is_regular_file(file) &&
         read_start(file, 128).find(fmt::format(R"("format":"{}")", kFormat)) != std::string::npos;
}

void check_model_destination(const fs::path& file) {
  if (!fs::exists(file) || is_model_file(file) || (fs::is_regular_file(file) && fs::is_empty(file))) return;
  throw Error(
      fmt::format("{}: it exists and is not a gaussid model, so it is left alone; choose another name", file.string()));
}

void save_model(const Model& model, const fs::path& file) {
  check_model_destination(file);
  Json header;
  header["__metadata__"] = {{"format", kFormat},
                            {"format_version", std::to_string(kFormatVersion)},
                            {"settings", to_json(model).dump()},
                            {"id", id_of(model)}};
  const std::vector<Tensor> tensors = tensors_of(model);
  Index end = 0;
  for (const Tensor& tensor : tensors) {
    const Index start = std::exchange(end, end + std::ssize(tensor.bytes));
    header[tensor.name] = {{"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {start, end}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  replace_file(file, [&](const File& out) {
    const Index length = std::ssize(text);
    out.write(0, &length, kLengthBytes);
    out.write(kLengthBytes, text);
    Index offset = kLengthBytes + length;
    for (const Tensor& tensor : tensors) {
      out.write(offset, tensor.bytes.data(), std::ssize(tensor.bytes));
      offset += std::ssize(tensor.bytes);
    }
  });
}

Model load_model(const fs::path& path) {
  const File file = File::open(path);
  return reading_json(path, [&] {
    const Header header = read_header(file);
    const Json& metadata = header.json.at("__metadata__");
    Model model = model_from(Json::parse(metadata.at("settings").get<std::string>()));
    const std::string damaged = path.string() + ": the model is truncated or was altered; train it again";
    const Index directions =
        model.method == Method::none ? 1 : header.json.at("projection.center").at("shape").at(0).get<Index>();
    const Index values = file.size() / Index{sizeof(float)};
    const bool stores_rows = model.method != Method::none || model.normalizer.needs_training();
    if (directions < 1 || (stores_rows && directions > values / length_of(model.input.blocks))) throw Error(damaged);
    size_arrays(model, directions);
    for (const Tensor& tensor : tensors_of(model)) {
      const Index offset = header.json.at(tensor.name).at("data_offsets").at(0);
      if (offset < 0 || offset > file.size() - header.data_offset - std::ssize(tensor.bytes)) throw Error(damaged);
      file.read(header.data_offset + offset, const_cast<std::byte*>(tensor.bytes.data()), std::ssize(tensor.bytes));
    }
    if (metadata.at("id") != id_of(model)) throw Error(damaged);
    return model;
  });
}

}  // namespace gaussid
