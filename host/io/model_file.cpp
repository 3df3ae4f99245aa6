// A model is one safetensors file: the length of a JSON header, the header, and the arrays that it describes.

#include "host/io/model_file.h"

#include <fmt/core.h>

#include <sstream>

#include "host/io/file.h"
#include "host/io/settings_json.h"

namespace gaussid {
namespace {

constexpr std::string_view kFormat = "gaussid model";
constexpr int kFormatVersion = 1;
constexpr const char* kNames = "prototypes.identities";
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
                              matrix("hubness.cohort", model.hubness.cohort),
                              vector("projection.mean", "F32", model.projection.mean),
                              matrix("prototypes", model.prototypes.vectors)};
  std::erase_if(tensors, [](const Tensor& tensor) { return tensor.bytes.empty(); });
  return tensors;
}

/// As bytes, each ended by a zero: names need not be UTF-8, as the header must.
std::string joined_names(const std::vector<std::string>& names) {
  std::string joined;
  for (const std::string& name : names) (joined += name) += '\0';
  return joined;
}

struct Header {
  Json json;
  std::string_view data;
};

Header parse_header(std::string_view bytes, const std::string& name) {
  Index length = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&length), kLengthBytes));
  if (length < 2 || length >= kLongestHeader) length = 0;
  if (length > std::ssize(bytes)) throw Error(name + ": the file ends early");
  Header header{Json::parse(bytes.substr(0, length), nullptr, false), bytes.substr(length)};
  check_format(header.json.is_object() ? header.json.value("__metadata__", Json()) : Json(), name, kFormat,
               kFormatVersion);
  return header;
}

[[noreturn]] void refuse_damaged(const std::string& name) {
  throw Error(name + ": the model is truncated or was altered; train it again");
}

std::string_view stored_bytes(const Header& header, const std::string& array, Index size, const std::string& name) {
  const Index offset = header.json.at(array).at("data_offsets").at(0);
  if (offset < 0 || size < 0 || offset > std::ssize(header.data) - size) refuse_damaged(name);
  return header.data.substr(offset, size);
}

std::vector<std::string> stored_names(const Header& header, const std::string& name) {
  std::vector<std::string> names;
  std::istringstream joined(std::string(stored_bytes(header, kNames, header.json.at(kNames).at("shape").at(0), name)));
  for (std::string one; std::getline(joined, one, '\0');) names.push_back(one);
  return names;
}

/// Gives the model's arrays the sizes that its settings and the header call for, if the file can hold them.
void size_arrays(Model& model, const Header& header, const std::string& name) {
  const auto fitting = [&](Index rows, Index cols) {
    if (rows < 1 || rows > std::ssize(header.data) / Index{sizeof(float)} / cols) refuse_damaged(name);
    return rows;
  };
  const auto stored_matrix = [&](const char* array, Index cols) {
    return Matrix<float>(fitting(header.json.at(array).at("shape").at(0), cols), cols);
  };
  const Index length = length_of(model.input.blocks);
  if (model.normalizer.norm == Norm::e_l2) model.normalizer.mean.resize(fitting(length, 1));
  if (model.normalizer.norm == Norm::i_l2)
    model.normalizer.whiteners.resize(fitting(whitener_values(model.input.blocks), 1));
  const bool by_lines = model.method == Method::two_d_pca;
  if (has_projection(model.method)) {
    model.projection.directions =
        stored_matrix("projection.directions", by_lines ? model.input.descriptor->width : length);
    model.projection.center.resize(fitting(model.length(), 1));
  }
  if (by_lines || model.method == Method::pca) model.projection.mean.resize(fitting(length, 1));
  if (model.method == Method::prototypes) {
    model.prototypes.identities = stored_names(header, name);
    const Index rows = std::ssize(model.prototypes.identities) * model.prototypes.per_identity;
    model.prototypes.vectors = Matrix<float>(fitting(rows, length), length);
  }
  if (model.hubness.strength > 0) model.hubness.cohort = stored_matrix("hubness.cohort", model.length());
}

}  // namespace

std::string id_of(const Model& model) {
  std::uint64_t sum = checksum(to_json(model).dump());
  for (const Tensor& tensor : tensors_of(model)) sum = checksum(tensor.bytes.data(), tensor.bytes.size(), sum);
  for (const std::string& identity : model.prototypes.identities) sum = checksum(identity, sum);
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

std::string model_bytes(const Model& model) {
  Json header;
  header["__metadata__"] = {{"format", kFormat},
                            {"format_version", std::to_string(kFormatVersion)},
                            {"settings", to_json(model).dump()},
                            {"id", id_of(model)}};
  const std::string names = joined_names(model.prototypes.identities);
  std::vector<Tensor> tensors = tensors_of(model);
  if (!names.empty()) tensors.push_back({kNames, "U8", {std::ssize(names)}, std::as_bytes(std::span(names))});
  Index end = 0;
  for (const Tensor& tensor : tensors) {
    const Index start = std::exchange(end, end + std::ssize(tensor.bytes));
    header[tensor.name] = {{"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {start, end}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const Index length = std::ssize(text);
  text.reserve(kLengthBytes + length + end);
  text.insert(0, reinterpret_cast<const char*>(&length), kLengthBytes);
  for (const Tensor& tensor : tensors)
    text.append(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
  return text;
}

Model model_from_bytes(std::string_view bytes, const std::string& name) {
  return reading_json(name, [&] {
    const Header header = parse_header(bytes, name);
    const Json& metadata = header.json.at("__metadata__");
    Model model = model_from(Json::parse(metadata.at("settings").get<std::string>()));
    size_arrays(model, header, name);
    for (const Tensor& tensor : tensors_of(model)) {
      stored_bytes(header, tensor.name, std::ssize(tensor.bytes), name)
          .copy(reinterpret_cast<char*>(const_cast<std::byte*>(tensor.bytes.data())), tensor.bytes.size());
    }
    if (metadata.at("id") != id_of(model)) refuse_damaged(name);
    return model;
  });
}

void save_model(const Model& model, const fs::path& file) {
  check_model_destination(file);
  replace_file(file, model_bytes(model));
}

Model load_model(const fs::path& path) {
  // A large file of another kind is refused unread.
  reading_json(path, [&] { parse_header(read_start(path, kLengthBytes + kLongestHeader), path); });
  return model_from_bytes(read_file(path), path);
}

}  // namespace gaussid
