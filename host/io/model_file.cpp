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
  const auto vector = [](const char* name, const char* type, const auto& values) {
    return Tensor{name, type, {std::ssize(values)}, std::as_bytes(std::span(values))};
  };
  const auto matrix = [](const char* name, ConstFloatRows values) {
    return Tensor{name,
                  "F32",
                  {values.rows(), values.cols()},
                  std::as_bytes(std::span(values.data(), values.rows() * values.cols()))};
  };
  std::vector<Tensor> tensors{vector("normalization.whiteners", "F64", model.normalizer.whiteners),
                              vector("normalization.mean", "F32", model.normalizer.mean),
                              matrix("projection.directions", model.projection.directions),
                              vector("projection.center", "F32", model.projection.center),
                              matrix("hubness.cohort", model.hubness.cohort)};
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

[[noreturn]] void refuse_damaged(const File& file) {
  throw Error(file.path() + ": the model is truncated or was altered; train it again");
}

/// Gives the model's arrays the sizes that its settings and the header call for, if the file can hold them.
void size_arrays(Model& model, const Json& header, const File& file) {
  const auto fitting = [&](Index rows, Index cols) {
    if (rows < 1 || rows > file.size() / Index{sizeof(float)} / cols) refuse_damaged(file);
    return rows;
  };
  const auto stored_matrix = [&](const char* name, Index cols) {
    return Matrix<float>(fitting(header.at(name).at("shape").at(0), cols), cols);
  };
  const Index length = length_of(model.input.blocks);
  if (model.normalizer.norm == Norm::e_l2) model.normalizer.mean.resize(fitting(length, 1));
  if (model.normalizer.norm == Norm::i_l2)
    model.normalizer.whiteners.resize(fitting(whitener_values(model.input.blocks), 1));
  if (model.method != Method::none) {
    model.projection.directions = stored_matrix("projection.directions", length);
    model.projection.center.resize(model.length());
  }
  if (model.hubness.strength > 0) model.hubness.cohort = stored_matrix("hubness.cohort", model.length());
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
    size_arrays(model, header.json, file);
    for (const Tensor& tensor : tensors_of(model)) {
      const Index offset = header.json.at(tensor.name).at("data_offsets").at(0);
      if (offset < 0 || offset > file.size() - header.data_offset - std::ssize(tensor.bytes)) refuse_damaged(file);
      file.read(header.data_offset + offset, const_cast<std::byte*>(tensor.bytes.data()), std::ssize(tensor.bytes));
    }
    if (metadata.at("id") != id_of(model)) refuse_damaged(file);
    return model;
  });
}

}  // namespace gaussid
