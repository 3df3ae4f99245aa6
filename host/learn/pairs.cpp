#include "host/learn/pairs.h"

#include <map>

#include "host/core/parallel.h"
#include "host/core/vectors.h"

namespace gaussid {
namespace {

Groups group_by(std::span<const Label> labels, bool identity, bool camera) {
  Groups groups;
  std::map<std::pair<int, int>, Index> numbers;
  for (const Label& label : labels) {
    const auto [entry, fresh] =
        numbers.try_emplace({identity ? label.identity : 0, camera ? label.camera : 0}, std::ssize(numbers));
    if (fresh) groups.sizes.push_back(0);
    groups.group_of.push_back(entry->second);
    ++groups.sizes[entry->second];
  }
  return groups;
}

template <class T>
void add_laplacian(const Groups& groups, double factor, std::span<T> values, std::vector<double>& out) {
  std::vector<double> sums(groups.sizes.size());
  for (std::size_t i = 0; i < out.size(); ++i) sums[groups.group_of[i]] += values[i];
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Index group = groups.group_of[i];
    out[i] += factor * (static_cast<double>(groups.sizes[group]) * values[i] - sums[group]);
  }
}

/// A reflection in the plane, so it is its own inverse.
template <class T>
void turn(T cosine, T sine, T& sum, T& contrast) {
  const T joined = cosine * sum + sine * contrast;
  contrast = sine * sum - cosine * contrast;
  sum = joined;
}

}  // namespace

double Groups::pairs() const {
  return sum_of(std::ssize(sizes), [&](Index g) { return static_cast<double>(sizes[g] * (sizes[g] - 1)) / 2; });
}

CrossCameraPairs::CrossCameraPairs(std::span<const Label> labels)
    : everyone(group_by(labels, false, false)),
      camera(group_by(labels, false, true)),
      person(group_by(labels, true, false)),
      view(group_by(labels, true, true)),
      intra_count(person.pairs() - view.pairs()),
      extra_count(everyone.pairs() - camera.pairs() - intra_count) {}

template <class T>
void CrossCameraPairs::apply_extra(MatrixView<T> rows) const {
  parallel_for(rows.rows(), [&](Index i) {
    std::vector<double> out(rows.cols());
    add_laplacian(everyone, 1 / extra_count, rows.row(i), out);
    add_laplacian(camera, -1 / extra_count, rows.row(i), out);
    add_laplacian(person, -1 / extra_count, rows.row(i), out);
    add_laplacian(view, 1 / extra_count, rows.row(i), out);
    std::copy(out.begin(), out.end(), rows.row(i).begin());
  });
}

Contrasts::Contrasts(std::span<const Label> sorted) : weights(sorted.size()) {
  const auto run_end = [&](Index first, Index limit, int Label::*key) {
    Index end = first;
    while (end < limit && sorted[end].*key == sorted[first].*key) ++end;
    return end;
  };
  // Joins the images [first, next), summed at `first`, with [next, end), summed at `next`.
  const auto join = [&](Index first, Index next, Index end, Index weight) {
    const double share = static_cast<double>(next - first) / static_cast<double>(end - first);
    rotations.push_back({first, next, std::sqrt(share), std::sqrt(1 - share)});
    weights[next] = static_cast<double>(weight);
  };
  for (Index person = 0, person_end = 0; person < std::ssize(sorted); person = person_end) {
    person_end = run_end(person, std::ssize(sorted), &Label::identity);
    for (Index view = person, view_end = 0; view < person_end; view = view_end) {
      view_end = run_end(view, person_end, &Label::camera);
      const Index in_other_cameras = (person_end - person) - (view_end - view);
      for (Index image = view + 1; image < view_end; ++image) join(view, image, image + 1, in_other_cameras);
      if (view > person) join(person, view, view_end, person_end - person);
    }
  }
}

std::vector<Index> Contrasts::put_weighted_first() {
  std::vector<Index> old_position = indices(std::ssize(weights)), new_position(weights.size());
  std::stable_partition(old_position.begin(), old_position.end(), [&](Index i) { return weights[i] > 0; });
  for (Index i = 0; i < std::ssize(weights); ++i) new_position[old_position[i]] = i;
  for (Rotation& rotation : rotations) {
    rotation.sum = new_position[rotation.sum];
    rotation.contrast = new_position[rotation.contrast];
  }
  weights = picked(weights, old_position);
  return old_position;
}

template <class T>
void Contrasts::rotate_rows(MatrixView<T> matrix) const {
  parallel_ranges(matrix.cols(), 1024, [&](Range cols) {
    for (const Rotation& rotation : rotations) {
      const auto cosine = static_cast<T>(rotation.cosine), sine = static_cast<T>(rotation.sine);
      for (Index j = cols.first; j < cols.end(); ++j) {
        turn(cosine, sine, matrix(rotation.sum, j), matrix(rotation.contrast, j));
      }
    }
  });
}

template <class T>
void Contrasts::rotate(std::span<T> values) const {
  for (const Rotation& r : rotations) turn<T>(r.cosine, r.sine, values[r.sum], values[r.contrast]);
}

template <class T>
void Contrasts::rotate_back(std::span<T> values) const {
  for (auto r = rotations.rbegin(); r != rotations.rend(); ++r) {
    turn<T>(r->cosine, r->sine, values[r->sum], values[r->contrast]);
  }
}

std::vector<Index> sorted_by_identity(std::span<const Label> labels) {
  std::vector<Index> order = indices(std::ssize(labels));
  std::erase_if(order, [&](Index i) { return labels[i].identity == Label::kJunk; });
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::pair(labels[a].identity, labels[a].camera) < std::pair(labels[b].identity, labels[b].camera);
  });
  return order;
}

template void CrossCameraPairs::apply_extra(MatrixView<float>) const;
template void CrossCameraPairs::apply_extra(MatrixView<double>) const;
template void Contrasts::rotate_rows(MatrixView<float>) const;
template void Contrasts::rotate_rows(MatrixView<double>) const;
template void Contrasts::rotate(std::span<float>) const;
template void Contrasts::rotate(std::span<double>) const;
template void Contrasts::rotate_back(std::span<float>) const;
template void Contrasts::rotate_back(std::span<double>) const;

}  // namespace gaussid
