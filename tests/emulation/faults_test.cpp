// What only an emulated GPU can be made to do: compute wrongly, run short of memory, or be two.

#include <cuda_runtime.h>

#include "host/descriptor/describers.h"
#include "host/image/synthetic.h"
#include "host/pipeline/uploaded_images.h"
#include "kernels/spd/region_matrices.h"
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

TEST_F(Faults, AutoSettlesTheTangentMapsDeviceByTheWholeJob) {
  EXPECT_EQ(spd::with_device_for(5, {.gpu = 0}).gpu, std::nullopt);
  const ComputeOptions settled = spd::with_device_for(1'000'000, {});
  EXPECT_EQ(spd::with_device_for(5, settled).gpu, 0);
}

TEST_F(Faults, LittleMemoryMeansSmallBatchesOnSeveralStreams) {
  emulation::faults().memory_bytes = 12'000'000;
  EXPECT_LT(error_of(*cuda::make_tuned_describer(math::make_plan(kSmall), {0}), 9), 1e-3);
}

TEST_F(Faults, NoMemoryIsAClearError) {
  emulation::faults().memory_bytes = 2'000;
  EXPECT_THAT([&] { Extractor(kSmall, listening(Device::cuda)); }, FailsWith("out of memory"));
  EXPECT_THAT([] { cuda::make_algebra<float>(0, 1e9); }, FailsWith("the matrices need 1.0 GB"));
  EXPECT_THAT([] { cuda::make_algebra<float>(0, 0)->hold(Matrix<float>(1000, 500)); }, FailsWith("allocating 2.0 MB"));
}

TEST_F(Faults, TwoGpusShareAJob) {
  emulation::faults() = {.gpus = 2, .memory_bytes = 12'000'000};
  EXPECT_LT(error_of(*cuda::make_tuned_describer(math::make_plan(kSmall), {0, 1}), 7), 1e-3);
}

TEST_F(Faults, LittleMemoryCutsBatchesOfLargeImagesAndAllocatesNothingForThem) {
  emulation::faults().memory_bytes = 12'000'000;
  std::vector<Image> images(7);
  for (int i = 0; i < 7; ++i) images[i] = resize(synthetic_person(i, 0, 0), 100 + 60 * i, 150);
  ASSERT_GT(std::ssize(images.back().rgb), cuda::kLargestUploadBytes);
  const Extractor extractor(kSmall, {.device = Device::cuda});
  extractor.extract(images);
  const std::size_t allocations = emulation::counts().allocations, uploaded = emulation::counts().uploaded_bytes;
  const Matrix<float> rows = extractor.extract(images);
  EXPECT_LT(largest_block_error(rows, Extractor(kSmall, {.device = Device::cpu}).extract(images), blocks_of(kSmall)),
            1e-3);
  EXPECT_EQ(emulation::counts().allocations, allocations);
  // All but the last go up as they are, with a few hundred bytes of instructions each.
  EXPECT_NEAR(emulation::counts().uploaded_bytes - uploaded, 3 * 150 * 1500, 3000);
}

TEST_F(Faults, ImagesOnTheSecondGpuStayThereAndTheCallerKeepsItsDevice) {
  emulation::faults().gpus = 2;
  const UploadedImages images(1, std::vector{synthetic_person(0, 0, 0)});
  cudaSetDevice(0);
  const DeviceExtractor extractor(kSmall, {.gpu = 1});
  const std::size_t downloaded = emulation::counts().downloaded_bytes;
  const DeviceRows rows = extractor.extract(images);
  EXPECT_EQ(emulation::counts().downloaded_bytes, downloaded);
  cudaPointerAttributes place{};
  cudaPointerGetAttributes(&place, rows.data());
  EXPECT_EQ(place.device, 1);
  int current = -1;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 0);
  EXPECT_THAT([&] { DeviceExtractor(kSmall).extract(images); }, FailsWith("made for GPU 0"));
}

TEST_F(Faults, AnEigenproblemPastTheSolversLimitIsSolvedOnTheHost) {
  emulation::faults().largest_eigenproblem = 1;
  const auto algebra = cuda::make_algebra<double>(0, 0);
  const auto matrix = matrix_of<double>({{0, 0}, {0, 0}});
  const auto held = algebra->hold(matrix);
  algebra->add_gram(1, matrix_of<double>({{3}, {4}}), kPlain, matrix);
  EXPECT_NEAR(algebra->diagonalize(matrix).back(), 25, 1e-12);
  algebra->fetch(matrix);
  EXPECT_NEAR(std::abs(matrix(1, 0)), 0.6, 1e-12);
}

}  // namespace
}  // namespace gaussid::test
