// gaussid/spd.h, for batches with a row per matrix.

#include "gaussid/spd.h"
#include "tools/python/native/call.h"

namespace gaussid::python {
namespace {

template <class T>
using Rows = nb::ndarray<const T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <class T>
spd::Batch<T> argument(const Rows<T>& rows) {
  return {rows.data(), static_cast<Index>(rows.shape(0)), static_cast<Index>(rows.shape(1))};
}

double argument(double number) { return number; }

template <class... Given, class Function>
void bind(nb::module_& module, const char* name, Function* function) {
  module.def(name, [function](const Given&... given) {
    return to_numpy(call({}, [&](const Arguments&) { return function(argument(given)...); }));
  });
}

template <class T>
void bind_all(nb::module_& module) {
  using R = Rows<T>;
  bind<R>(module, "logm", spd::logm<T>);
  bind<R>(module, "expm", spd::expm<T>);
  bind<R>(module, "sqrtm", spd::sqrtm<T>);
  bind<R, double>(module, "powm", spd::powm<T>);
  bind<R, R>(module, "log_map", spd::log_map<T>);
  bind<R, R>(module, "exp_map", spd::exp_map<T>);
  bind<R, R>(module, "airm_distance", spd::airm_distance<T>);
  bind<R, R>(module, "log_euclidean_distance", spd::log_euclidean_distance<T>);
  bind<R>(module, "airm_mean", spd::airm_mean<T>);
  bind<R>(module, "log_euclidean_mean", spd::log_euclidean_mean<T>);
}

}  // namespace

void bind_spd(nb::module_& module) {
  bind_all<float>(module);
  bind_all<double>(module);
}

}  // namespace gaussid::python
