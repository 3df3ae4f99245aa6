#include "host/io/mat.h"

#include <fmt/core.h>
#include <matio.h>
#include <zlib.h>

#include <algorithm>

#include "gaussid/error.h"
#include "host/core/parallel.h"
#include "host/io/file.h"

namespace gaussid {
namespace {

// On damaged data matio logs a complaint, and returns what it has.
thread_local bool complained = false;

constexpr Index kHeaderBytes = 128;

/// A variable as a version 5 file stores it.
struct Element {
  std::uint32_t type;
  Range bytes;
};

/// None in a file of version 7.3.
std::vector<Element> elements_of(const std::string& path) {
  const std::string header = read_start(path, kHeaderBytes);
  std::vector<Element> elements;
  if (header.starts_with("MATLAB 7.3")) return elements;
  const auto native = [&](std::uint32_t number) { return header.ends_with("IM") ? number : __builtin_bswap32(number); };
  const File file = File::open(path);
  Index end = kHeaderBytes;
  for (std::uint32_t tag[2]; file.read_some(end, tag, sizeof tag) == sizeof tag; end = elements.back().bytes.end()) {
    elements.push_back({native(tag[0]), {end + Index{sizeof tag}, native(tag[1])}});
  }
  return elements;
}

/// matio reads a truncated version 5 file without complaint. Its variables state their lengths, and must end with it.
bool is_whole(const std::string& path) {
  const std::string header = read_start(path, kHeaderBytes);
  if (!header.starts_with("MATLAB") || std::ssize(header) < kHeaderBytes) return false;
  const std::vector<Element> elements = elements_of(path);
  return elements.empty() || elements.back().bytes.end() <= File::open(path).size();
}

/// matio stops once it has enough numbers, which in a damaged stream can be before zlib has met the checksum.
bool inflates_cleanly(const File& file, Range bytes) {
  constexpr Index kPiece = 1 << 16;
  std::vector<Bytef> in(kPiece), out(kPiece);
  z_stream stream{};
  int status = inflateInit(&stream);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  for (Index next = bytes.first; status == Z_OK; status = inflate(&stream, Z_NO_FLUSH)) {
    if (stream.avail_in == 0) {
      stream.next_in = in.data();
      stream.avail_in = file.read_some(next, in.data(), std::min(kPiece, bytes.end() - next));
      next += stream.avail_in;
    }
    stream.next_out = out.data();
    stream.avail_out = kPiece;
  }
  return status != Z_DATA_ERROR;
}

bool is_real(const matvar_t& value) {
  return value.class_type >= MAT_C_DOUBLE && value.class_type <= MAT_C_UINT64 && value.isComplex == 0;
}

}  // namespace

Index MatValue::size() const {
  Index size = 1;
  for (int axis = 0; axis < value_->rank; ++axis) size *= static_cast<Index>(value_->dims[axis]);
  return size;
}

MatValue MatValue::part(matvar_t* part) const {
  if (part == nullptr) throw Error(name_ + " does not have the documented structure");
  return {{value_, part}, name_};
}

MatValue MatValue::cell(Index index) const {
  return part(value_->class_type == MAT_C_CELL ? Mat_VarGetCell(value_.get(), static_cast<int>(index)) : nullptr);
}

MatValue MatValue::field(Index index) const {
  const bool present = value_->class_type == MAT_C_STRUCT && index < Mat_VarGetNumberOfFields(value_.get());
  return part(present ? Mat_VarGetStructFieldByIndex(value_.get(), index, 0) : nullptr);
}

template <class Visit>
void MatValue::visit_numbers(const Visit& visit) const {
  const void* data = value_->data;
  const bool plain = (is_real(*value_) || value_->class_type == MAT_C_CHAR) && data != nullptr &&
                     static_cast<Index>(value_->nbytes) >= size() * value_->data_size;
  switch (plain ? value_->data_type : MAT_T_UNKNOWN) {
    case MAT_T_DOUBLE:
      return visit(static_cast<const double*>(data));
    case MAT_T_SINGLE:
      return visit(static_cast<const float*>(data));
    case MAT_T_INT8:
      return visit(static_cast<const std::int8_t*>(data));
    case MAT_T_UINT8:
    case MAT_T_UTF8:
      return visit(static_cast<const std::uint8_t*>(data));
    case MAT_T_INT16:
      return visit(static_cast<const std::int16_t*>(data));
    case MAT_T_UINT16:
    case MAT_T_UTF16:
      return visit(static_cast<const std::uint16_t*>(data));
    case MAT_T_INT32:
      return visit(static_cast<const std::int32_t*>(data));
    case MAT_T_UINT32:
      return visit(static_cast<const std::uint32_t*>(data));
    case MAT_T_INT64:
      return visit(static_cast<const std::int64_t*>(data));
    case MAT_T_UINT64:
      return visit(static_cast<const std::uint64_t*>(data));
    default:
      throw Error(name_ + " does not hold real numbers");
  }
}

std::vector<Index> MatValue::whole_numbers() const {
  std::vector<Index> numbers;
  visit_numbers([&](const auto* data) { numbers.assign(data, data + size()); });
  return numbers;
}

std::string MatValue::text() const {
  const std::vector<Index> codes = whole_numbers();
  return {codes.begin(), codes.end()};
}

Matrix<float> MatValue::columns() const {
  const auto rows = static_cast<Index>(value_->dims[0]);
  Matrix<float> matrix(size() / std::max<Index>(rows, 1), rows);
  visit_numbers([&](const auto* data) { std::copy_n(data, size(), matrix.data()); });
  return matrix;
}

MatFile::MatFile(std::string path) : path_(std::move(path)) {
  Mat_LogInitFunc("gaussid", [](int level, char*) { complained = complained || level <= MATIO_LOG_LEVEL_CRITICAL; });
  mat_t* file = is_whole(path_) ? Mat_Open(path_.c_str(), MAT_ACC_RDONLY) : nullptr;
  if (file == nullptr) throw Error(path_ + ": this is not a whole MATLAB file of version 5 to 7.3");
  file_ = {file, Mat_Close};
}

std::vector<MatMatrix> MatFile::matrices() const {
  std::vector<MatMatrix> found;
  Mat_Rewind(file_.get());
  while (const std::unique_ptr<matvar_t, void (*)(matvar_t*)> info{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
    if (is_real(*info) && info->name != nullptr && info->rank == 2 && info->dims[0] > 1 && info->dims[1] > 1) {
      found.push_back({info->name, static_cast<Index>(info->dims[0]), static_cast<Index>(info->dims[1]),
                       [file = *this, name = std::string(info->name)] { return file.read(name).columns(); }});
    }
  }
  return found;
}

MatValue MatFile::read(const std::string& variable) const {
  const std::vector<Element> elements = elements_of(path_);
  std::shared_ptr<matvar_t> value;
  parallel_for(1 + std::ssize(elements), [&](Index i) {
    if (i == 0) {
      complained = false;
      value = {Mat_VarRead(file_.get(), variable.c_str()), Mat_VarFree};
      if (!value || complained) throw Error(fmt::format("{}: the variable {} is missing or damaged", path_, variable));
    } else if (const auto& [type, bytes] = elements[i - 1];
               type == MAT_T_COMPRESSED && !inflates_cleanly(File::open(path_), bytes)) {
      throw Error(path_ + ": its compressed data is damaged; copy or save the file again");
    }
  });
  return {value, fmt::format("{}: the variable {}", path_, variable)};
}

}  // namespace gaussid
