#pragma once

// MATLAB's version 7.3 files are HDF5 files that show each array with its axes reversed. matio would load a variable
// whole, and rejects files that h5py wrote.

#include <hdf5.h>

#include <algorithm>
#include <string>
#include <vector>

#include "gaussid/error.h"

namespace gaussid {

/// Its message does not name the file.
class Hdf5Error : public Error {
 public:
  Hdf5Error() : Error("the file is damaged, or does not have the documented structure") {}
};

/// Owns any HDF5 identifier. The functions of arrays apply if it is one.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {
    if (id < 0) throw Hdf5Error();
  }
  ~Hdf5Id() { H5Idec_ref(id_); }
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;

  /// Keeps HDF5 from printing its own errors on this thread.
  static void silence() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

  static Hdf5Id open(const std::string& path) {
    silence();
    return Hdf5Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  }

  operator hid_t() const { return id_; }

  Hdf5Id member(const std::string& name) const { return Hdf5Id(H5Oopen(id_, name.c_str(), H5P_DEFAULT)); }

  std::vector<hsize_t> shape() const {
    const Hdf5Id space(H5Dget_space(id_));
    std::vector<hsize_t> shape(std::max(H5Sget_simple_extent_ndims(space), 0));
    H5Sget_simple_extent_dims(space, shape.data(), nullptr);
    return shape;
  }

  void read(hid_t type, void* out) const {
    if (H5Dread(id_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out) < 0) throw Hdf5Error();
  }

  /// For small arrays.
  template <class T>
  std::vector<T> values(hid_t type) const {
    const hssize_t count = H5Sget_simple_extent_npoints(Hdf5Id(H5Dget_space(id_)));
    if (count < 0 || count > 300'000'000) throw Hdf5Error();
    std::vector<T> values(count);
    read(type, values.data());
    return values;
  }

  std::vector<hobj_ref_t> cells() const { return values<hobj_ref_t>(H5T_STD_REF_OBJ); }

 private:
  hid_t id_;
};

}  // namespace gaussid
