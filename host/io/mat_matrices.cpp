#include "host/io/mat_matrices.h"

#include "host/io/hdf5_file.h"
#include "host/io/mat.h"

namespace gaussid {
namespace {

template <class Read>
auto naming(const std::string& path, const Read& read) {
  try {
    return read(Hdf5Id::open(path));
  } catch (const Hdf5Error& failure) {
    throw Error(path + ": " + failure.what());
  }
}

std::vector<std::string> members_of(const Hdf5Id& file) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* all) {
    static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  if (H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names) < 0) throw Hdf5Error();
  return names;
}

std::vector<MatMatrix> matrices_in_hdf5(const std::string& path) {
  return naming(path, [&](const Hdf5Id& file) {
    std::vector<MatMatrix> found;
    for (const std::string& name : members_of(file)) {
      const Hdf5Id array = file.member(name);
      if (H5Iget_type(array) != H5I_DATASET) continue;
      const H5T_class_t type = H5Tget_class(Hdf5Id(H5Dget_type(array)));
      const std::vector<hsize_t> shape = array.shape();
      if ((type != H5T_FLOAT && type != H5T_INTEGER) || shape.size() != 2 || shape[0] < 2 || shape[1] < 2) continue;
      const auto rows = static_cast<Index>(shape[1]), cols = static_cast<Index>(shape[0]);
      const auto read = [=](const Hdf5Id& reopened) {
        Matrix<float> columns(cols, rows);
        reopened.member(name).read(H5T_NATIVE_FLOAT, columns.data());
        return columns;
      };
      found.push_back({name, rows, cols, [=] { return naming(path, read); }});
    }
    return found;
  });
}

}  // namespace

std::vector<MatMatrix> matrices_in_mat(const std::string& path) {
  Hdf5Id::silence();
  return H5Fis_hdf5(path.c_str()) > 0 ? matrices_in_hdf5(path) : MatFile(path).matrices();
}

}  // namespace gaussid
