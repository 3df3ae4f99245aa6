#pragma once

// Householder reduction of a symmetric matrix to tridiagonal form, and the way back. No step branches on the data.
// `Size` is Fixed<N> for a small matrix, which unrolls everything, or int.

#include "kernels/math/lane.h"

namespace gaussid::math {

/// I - tau v vᵀ maps x to `image` times the last unit vector, where v is x with its last element replaced.
template <class T>
struct Reflector {
  T last, tau, image;
};

template <class T>
GAUSSID_INLINE Reflector<T> make_reflector(T squared_norm, T last) {
  const T norm = square_root(squared_norm);
  const T signed_norm = last < T{} ? -norm : norm;
  const T negligible = all<T>(std::is_same_v<ScalarOf<T>, float> ? 1e-24 : 1e-120);
  const T tau = reciprocal(larger(squared_norm + signed_norm * last, negligible));
  return {last + signed_norm, squared_norm > negligible ? tau : T{}, -signed_norm};
}

/// Calls body(first, Fixed<count>) over [begin, end). Four rows at a time share each load of a vector element.
template <class Body>
GAUSSID_INLINE void for_row_blocks(int begin, int end, const Body& body) {
  for (; (end - begin) % 4 != 0; ++begin) body(begin, Fixed<1>{});
  for (; begin < end; begin += 4) body(begin, Fixed<4>{});
}

template <int Begin, int End, class Body>
GAUSSID_INLINE void for_row_blocks(Fixed<Begin> begin, Fixed<End> end, const Body& body) {
  body(begin, end - begin);
}

/// Two partial sums halve the chain of dependent additions.
template <class T, class Size>
GAUSSID_INLINE T dot(Size n, const T* a, const T* b) {
  T sum{}, other{};
  repeat(n, [&](auto i) {
    const T next = other + a[i] * b[i];
    other = sum;
    sum = next;
  });
  return sum + other;
}

/// p = A v over the leading k x k block.
template <class T, class Size>
GAUSSID_INLINE void symmetric_product(Size k, const T* __restrict a, const T* __restrict v, T* __restrict p) {
  for_row_blocks(Fixed<0>{}, k, [&]<int Rows>(auto first, Fixed<Rows> rows) {
    T along[Rows], sum[Rows];
    repeat(rows, [&](auto r) {
      along[r] = v[first + r];
      sum[r] = a[lower(first + r, first + r)] * along[r];
    });
    repeat(first, [&](auto j) {
      T column = p[j];
      repeat(rows, [&](auto r) {
        const T entry = a[lower(first + r, j)];
        sum[r] += entry * v[j];
        column += entry * along[r];
      });
      p[j] = column;
    });
    repeat(rows, [&](auto r) {
      repeat(r, [&](auto c) {
        const T entry = a[lower(first + r, first + c)];
        sum[r] += entry * along[c];
        sum[c] += entry * along[r];
      });
    });
    repeat(rows, [&](auto r) { p[first + r] = sum[r]; });
  });
}

/// A = H A H over the leading k x k block, for H = I - tau v vᵀ. `q` is scratch of k values.
template <class T, class Size>
GAUSSID_INLINE void reflect_block(Size k, T* __restrict a, const T* __restrict v, T tau, T* __restrict q) {
  symmetric_product(k, a, v, q);
  const T correction = all<T>(0.5) * tau * (tau * dot(k, q, v));  // tau² alone can overflow.
  repeat(k, [&](auto i) { q[i] = tau * q[i] - correction * v[i]; });
  for_row_blocks(Fixed<0>{}, k, [&]<int Rows>(auto first, Fixed<Rows> rows) {
    T row_v[Rows], row_q[Rows];
    repeat(rows, [&](auto r) {
      row_v[r] = v[first + r];
      row_q[r] = q[first + r];
    });
    const auto update = [&](auto r, auto j, T column_v, T column_q) {
      T& entry = a[lower(first + r, j)];
      entry = entry - row_q[r] * column_v - row_v[r] * column_q;
    };
    repeat(first, [&](auto j) {
      const T column_v = v[j], column_q = q[j];
      repeat(rows, [&](auto r) { update(r, j, column_v, column_q); });
    });
    repeat(rows, [&](auto r) { repeat(r + Fixed<1>{}, [&](auto c) { update(r, first + c, row_v[c], row_q[c]); }); });
  });
}

/// Multiplies the first k elements of rows [begin, end) by H. row(i) points to row i.
template <class T, class Size, class Begin, class End, class Row>
GAUSSID_INLINE void reflect_rows(Size k, Begin begin, End end, const Row& row, const T* __restrict v, T tau) {
  for_row_blocks(begin, end, [&]<int Rows>(auto first, Fixed<Rows> rows) {
    T along[Rows];
    repeat(rows, [&](auto r) { along[r] = row(first + r)[0] * v[0]; });
    repeat(k - Fixed<1>{},
           [&](auto j) { repeat(rows, [&](auto r) { along[r] += row(first + r)[j + 1] * v[j + 1]; }); });
    repeat(rows, [&](auto r) { along[r] *= tau; });
    repeat(k, [&](auto j) {
      const T element = v[j];
      repeat(rows, [&](auto r) { row(first + r)[j] -= along[r] * element; });
    });
  });
}

/// Reduces `a` from its last row up, so that what is left to do is always a prefix of the storage. Afterwards its
/// diagonal and `beside` (element (i, i - 1) at i) are the tridiagonal matrix; row k and tau[k] hold reflector k.
template <class T, class Size>
GAUSSID_INLINE void tridiagonalize(Size n, T* a, T* beside, T* tau, T* scratch) {
  repeat(n - Fixed<2>{}, [&](auto step) {
    const auto k = n - Fixed<1>{} - step;
    T* v = a + lower(k, 0);
    const Reflector<T> reflector = make_reflector(dot(k, v, v), v[k - 1]);
    v[k - 1] = reflector.last;
    beside[k] = reflector.image;
    tau[k] = reflector.tau;
    reflect_block(k, a, v, reflector.tau, scratch);
  });
  beside[0] = T{};
  if (n > 1) beside[1] = a[lower(1, 0)];
}

/// Turns a function of the tridiagonal matrix into the same function of the matrix that was reduced.
template <class T, class Size>
GAUSSID_INLINE void reflect_back(Size n, const T* reflectors, const T* tau, T* a, T* scratch) {
  repeat(n - Fixed<2>{}, [&](auto step) {
    const auto k = step + Fixed<2>{};
    const T* v = reflectors + lower(k, 0);
    reflect_block(k, a, v, tau[k], scratch);
    reflect_rows(
        k, k, n, [&](int i) { return a + lower(i, 0); }, v, tau[k]);
  });
}

}  // namespace gaussid::math
