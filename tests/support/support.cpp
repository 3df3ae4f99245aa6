#include "tests/support/support.h"

#include <cstdlib>

#include "host/io/npy.h"

namespace gaussid::test {

bool emulated() {
  const GpuSurvey survey = survey_gpus();
  return !survey.gpus.empty() && survey.gpus.front().name == "emulated GPU";
}

std::vector<Way> all_ways() {
  std::vector<Way> ways{{"cuda_single", {.device = Device::cuda}},
                        {"cuda_double", {.device = Device::cuda, .precision = Precision::exact}}};
  if (emulated()) return ways;
  ways.push_back({"cpu_double", {.device = Device::cpu, .precision = Precision::exact}});
  for (const InstructionSet set : instruction_sets()) {
    ways.push_back({"cpu_" + std::string(name_of(set)), {.device = Device::cpu, .instruction_set = set}});
  }
  return ways;
}

void WayTest::SetUp() {
  const GpuSurvey survey = survey_gpus();
  if (compute().device == Device::cpu || !survey.gpus.empty()) return;
  const char* required = std::getenv("GAUSSID_REQUIRE_GPU");
  ASSERT_FALSE(required != nullptr && std::string_view(required) == "1") << survey.why_none;
  GTEST_SKIP() << survey.why_none;
}

std::string case_file(const std::string& name) {
  const char* folder = std::getenv("GAUSSID_CASES");
  if (folder == nullptr) throw Error("GAUSSID_CASES is not set; run the tests through ctest or tools/test");
  return std::string(folder) + '/' + name;
}

Matrix<float> case_matrix(const std::string& name) { return read_npy(case_file(name + ".npy")); }

std::vector<Label> case_labels(const std::string& name) {
  const Matrix<float> pairs = case_matrix(name);
  std::vector<Label> labels(pairs.rows());
  for (Index i = 0; i < pairs.rows(); ++i) labels[i] = {static_cast<int>(pairs(i, 0)), static_cast<int>(pairs(i, 1))};
  return labels;
}

}  // namespace gaussid::test
