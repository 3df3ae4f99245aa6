// What only an emulated GPU can be made to do: compute wrongly, run short of memory, or be two.

#include <cuda_runtime.h>

#include "gaussid/extractor.h"
#include "host/descriptor/describers.h"
#include "host/image/synthetic.h"
#include "tests/support/support.h"

namespace gaussid::test {
namespace {

const DescriptorOptions kSmall{.colors = {ColorSpace::nrng}, .height = 8, .width = 6, .strips = 1};

class Faults : public testing::Test {
 protected:
  void TearDown() override { emulation::faults() = {}; }

  ComputeOptions listening(Device device) {
    return {.device = device, .monitor = {[this](const std::string& notice) { heard += notice; }, nullptr}};
  }

  static double error_of(const Describer& describer, int count) {
    std::vector<std::uint8_t> pixels;
    for (int i = 0; i < count; ++i) {
      const Image image = resize(synthetic_person(i, 0, 0), kSmall.height, kSmall.width);
      pixels.insert(pixels.end(), image.rgb.begin(), image.rgb.end());
    }
    const Extractor cpu(kSmall, {.device = Device::cpu});
    const Matrix<float> expected(count, cpu.length()), rows(count, cpu.length());
    cpu.extract(pixels.data(), expected);
    describer.describe(pixels.data(), rows);
    return largest_block_error(rows, expected, blocks_of(kSmall));
  }

  std::string heard;
};

TEST_F(Faults, AutoLeavesAWrongGpuAndSaysSo) {
  emulation::faults().skip_kernels = true;
  EXPECT_EQ(Extractor(kSmall, listening(Device::automatic)).device(), Device::cpu);
  EXPECT_THAT(heard, HasSubstr("differs from the CPU"));
}

TEST_F(Faults, CudaFailsOnAWrongGpu) {
  emulation::faults().skip_kernels = true;
  EXPECT_THAT([&] { Extractor(kSmall, listening(Device::cuda)); }, FailsWith("differs from the CPU"));
}

TEST_F(Faults, AutoTakesTheGpuOnlyForManyImages) {
  EXPECT_EQ(Extractor(kSmall, {}, 5).device(), Device::cpu);
  EXPECT_EQ(Extractor(kSmall, {}, 1'000'000).device(), Device::cuda);
}

TEST_F(Faults, LittleMemoryMeansSmallBatchesOnSeveralStreams) {
  emulation::faults().memory_bytes = 1'400'000;
  EXPECT_LT(error_of(*cuda::make_tuned_describer(math::make_plan(kSmall), {0}), 9), 1e-3);
}

TEST_F(Faults, NoMemoryIsAClearError) {
  emulation::faults().memory_bytes = 2'000;
  EXPECT_THAT([&] { Extractor(kSmall, listening(Device::cuda)); }, FailsWith("out of memory"));
  EXPECT_THAT([] { cuda::make_algebra<float>(0, 1e9); }, FailsWith("the matrices need 1.0 GB"));
}

TEST_F(Faults, TwoGpusShareAJob) {
  emulation::faults() = {.gpus = 2, .memory_bytes = 1'400'000};
  EXPECT_LT(error_of(*cuda::make_tuned_describer(math::make_plan(kSmall), {0, 1}), 7), 1e-3);
}

}  // namespace
}  // namespace gaussid::test
