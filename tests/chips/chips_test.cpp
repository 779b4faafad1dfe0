// Expected values are from the kernel's tables and from dumps of real machines.

#include <gtest/gtest.h>

#include <pm4/chips.hpp>

namespace pm4 {
namespace {

std::string_view named(std::optional<Gpu> gpu) { return gpu ? name_of(*gpu) : "none"; }

TEST(Chips, EveryNameReadsBack) {
  for (const Chip& chip : chips()) {
    const Gpu gpu{chip.generation, &chip};
    EXPECT_EQ(find_gpu(name_of(gpu)), gpu) << chip.name;
    for (const std::string_view alias : chip.aliases) EXPECT_EQ(find_gpu(alias), gpu) << alias;
    EXPECT_NE(named(find_gpu(chip.llvm_name)), "none");
  }
  for (std::size_t i = 0; i < kGenerationCount; ++i) {
    const auto generation = static_cast<Generation>(i);
    EXPECT_EQ(find_gpu(name_of(generation)), Gpu{generation});
  }
}

TEST(Chips, Spellings) {
  EXPECT_EQ(named(find_gpu("Sienna Cichlid")), "navi21");
  EXPECT_EQ(named(find_gpu("GFX1030")), "navi21");
  EXPECT_EQ(named(find_gpu("1002:73BF")), "navi21");
  EXPECT_EQ(named(find_gpu("GFX10_3")), "gfx10.3");
  EXPECT_EQ(named(find_gpu("gfx10.1")), "gfx10");
  for (const char* wrong : {"", "_", "gfx", "gfx13", "1002:", "1002:73bfx", "navi"}) {
    EXPECT_EQ(named(find_gpu(wrong)), "none") << wrong;
  }
}

TEST(Chips, KeysOfRealMachines) {
  EXPECT_EQ(named(find_gpu_by_pci_id(29822)), "navi32");
  EXPECT_EQ(named(find_gpu_by_family(145, 32)), "navi32");
  EXPECT_EQ(named(find_gpu_by_gc_version(11, 0, 3)), "navi32");
  EXPECT_EQ(named(find_gpu_by_family(142, 130)), "raven2");
  EXPECT_EQ(named(find_gpu_by_pci_id(0x1638)), "renoir");
  EXPECT_EQ(named(find_gpu_by_pci_id(0x13fe)), "cyan_skillfish");
  EXPECT_EQ(named(find_gpu_by_family(143, 0x03)), "navi10");
  EXPECT_EQ(named(find_gpu_by_family(143, 0x29)), "navi21");
  EXPECT_EQ(named(find_gpu_by_family(135, 0x61)), "stoney");
  EXPECT_EQ(named(find_gpu_by_family(150, 0x11)), "strix1");
  EXPECT_EQ(named(find_gpu_by_gc_version(10, 1, 1)), "navi14");
}

TEST(Chips, AKeyOfSeveralChipsGivesOnlyTheGeneration) {
  EXPECT_EQ(named(find_gpu("gfx803")), "gfx8");
  EXPECT_EQ(named(find_gpu_by_pci_id(0x15d8)), "gfx9");
  EXPECT_EQ(named(find_gpu_by_gc_version(9, 1, 0)), "gfx9");
  EXPECT_EQ(named(find_gpu_by_gc_version(10, 3, 99)), "gfx10.3");
  EXPECT_EQ(named(find_gpu_by_family(152, 0x01)), "gfx12");
  EXPECT_EQ(named(find_gpu_by_family(142, 1 << 16 | 1)), "gfx9");
}

TEST(Chips, AKeyOfSeveralGenerationsOrOfNoneGivesNothing) {
  EXPECT_EQ(named(find_gpu_by_family(143, 0xf0)), "none");
  EXPECT_EQ(named(find_gpu_by_gc_version(9, 4, 99)), "none");
  EXPECT_EQ(named(find_gpu_by_gc_version(12, 1, 0)), "none");
  EXPECT_EQ(named(find_gpu_by_pci_id(0x173bf)), "none");
}

TEST(Chips, RegisterFilesHaveTheSizesThatTheKernelSaves) {
  constexpr unsigned kBytesPerWave64Vgpr = 256;
  for (const auto& [name, bytes_per_cu] : {std::pair{"vega10", 0x40000U},
                                           {"mi200", 0x80000U},
                                           {"navi21", 0x40000U},
                                           {"navi31", 0x60000U},
                                           {"navi33", 0x40000U},
                                           {"gfx1151", 0x60000U},
                                           {"gfx1201", 0x60000U}}) {
    const Chip* chip = find_gpu(name).value_or(Generation::Gfx6).chip;
    ASSERT_NE(chip, nullptr) << name;
    EXPECT_EQ(chip->limits.vgprs_per_simd * kBytesPerWave64Vgpr * chip->limits.simds_per_cu, bytes_per_cu)
        << name;
  }
}

}  // namespace
}  // namespace pm4
