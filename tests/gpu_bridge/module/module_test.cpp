#include <gtest/gtest.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>

#include "base/files.h"
#include "base/random.h"
#include "gpu_bridge/kernel_names.h"
#include "gpu_bridge/module/description.h"
#include "gpu_bridge/module/fatbin.h"
#include "gpu_bridge/module/ptx_parser.h"
#include "gpu_bridge/module/ptx_program.h"
#include "tests/gpu_bridge/ptx_image.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace bridge;

constexpr DeviceAddress start = device_window_start;
constexpr std::string_view example = R"(
.global .align 4 .b8 table[16] = {1, 0, 0, 0, 2};
.const .f32 scale[] = {1.5, 0f40000000, -2};
.global .u64 pointers[2] = {generic(table)+8, helper};
.global .u8 packed[3] = {7, 0xFF(generic(scale)+4), 0xFF00(generic(scale)+4)};
.shared .align 4 .b8 used_by_helper[12];
.shared .align 4 .b8 unused[100];
.func helper() { st.shared.u32 [used_by_helper], 1; ret; }
.visible .entry first(.param .u8 a, .param .align 8 .b8 b[12], .param .u64 .ptr .global .align 1 c) .maxntid 16, 8, 1 {
  .local .b8 depot[24];
  .shared .b8 own[2];
  /* a comment */ call.uni helper, (); // another
  tex.1d.v4.f32.s32 {a, b, c, d}, [t, {x}];
})";

template <class Value>
Value initial_value(const ModuleVariable& variable, std::size_t index) {
  Value value;
  std::memcpy(&value, &variable.initial_bytes.at(index * sizeof value), sizeof value);
  return value;
}

std::string error_of(const ModuleImage& image) {
  return message_of<RequestError>([&] { describe_module(image, start); });
}

/// Damaged input may be accepted or refused, and nothing else.
template <class Make>
void expect_survives_damage(std::string_view whole, Make make_image) {
  RandomStream random(1, "damage");
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string damaged(whole.substr(0, round % 4 == 0 ? 1 + random.below(whole.size()) : whole.size()));
    for (int count = 0; count < 3; ++count) damaged[random.below(damaged.size())] = static_cast<char>(random.next());
    try {
      describe_module(make_image(damaged), start);
    } catch (const RequestError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

ModuleImage image_of(std::string_view fatbin) {
  const auto bytes = std::as_bytes(std::span(fatbin));
  return {.fatbin = {bytes.begin(), bytes.end()}};
}

TEST(Fatbin, UnpacksZstdAndLz4) {
  std::string packed(4096, '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), example.data(), example.size(), 3));
  EXPECT_EQ(read_fatbin(make_fatbin(packed, 1, 0x8000, example.size())).at(0).content, example);
  EXPECT_TRUE(contains(error_of({make_fatbin(packed, 1, 0x8000, example.size() + 1)}), "does not unpack"));
  EXPECT_TRUE(contains(error_of({make_fatbin(packed, 1, 0x8000, 1 << 30)}), "claims 1 GiB"));

  packed.resize(4096);
  packed.resize(LZ4_compress_default(example.data(), packed.data(), static_cast<int>(example.size()), 4096));
  EXPECT_EQ(read_fatbin(make_fatbin(packed, 1, 0x2000, example.size())).at(0).content, example);
}

TEST(Fatbin, NamesWhatIsDamaged) {
  ModuleImage image = ptx_image(example);
  image.fatbin.pop_back();
  EXPECT_TRUE(contains(error_of(image), "its fatbin is cut short"));
  image.fatbin[0] = {};
  EXPECT_TRUE(contains(error_of(image), "does not start as a fatbin"));
  EXPECT_TRUE(contains(error_of({make_fatbin("no ELF", 2)}), "not a whole 64-bit ELF file"));
}

TEST(Module, DescribesKernels) {
  const KernelInfo kernel = describe_module(ptx_image(example), start).kernels.at(0);
  EXPECT_EQ(kernel.name, "first");
  ASSERT_EQ(kernel.parameters.size(), 3);
  EXPECT_EQ(kernel.parameters[1].offset, 8);
  EXPECT_EQ(kernel.parameters[1].size, 12);
  EXPECT_EQ(kernel.parameters[2].offset, 24);
  EXPECT_EQ(kernel.static_shared.count, 16);
  EXPECT_EQ(kernel.local.count, 24);
  EXPECT_EQ(kernel.max_threads, 128);
}

TEST(Module, LaysOutAndInitializesVariables) {
  const std::vector<ModuleVariable> variables = describe_module(ptx_image(example), start).variables;
  ASSERT_EQ(variables.size(), 4);
  EXPECT_EQ(variables[0].info.size.count, 16);
  EXPECT_EQ(variables[1].info.address, start + 256);
  EXPECT_TRUE(variables[1].is_constant);
  EXPECT_EQ(initial_value<float>(variables[1], 0), 1.5F);
  EXPECT_EQ(initial_value<float>(variables[1], 1), 2.0F);
  EXPECT_EQ(initial_value<float>(variables[1], 2), -2.0F);
  EXPECT_EQ(initial_value<std::uint64_t>(variables[2], 0), start + 8);
  EXPECT_EQ(initial_value<std::uint64_t>(variables[2], 1), ptx::first_function_address);
  EXPECT_EQ(variables[3].initial_bytes, (std::vector{std::byte{7}, std::byte{4}, std::byte{1}}));
}

TEST(Module, LinksSeparatelyCompiledObjects) {
  ModuleImage image = {.fatbin = make_fatbin("", 99)};
  image.linked_objects = {ptx_image(".extern .global .u32 a; .global .u64 own = a; .weak .global .u32 w = 1;").fatbin,
                          ptx_image(".visible .global .u32 a; .global .u64 own; .weak .global .u32 w = 2;").fatbin};
  const std::vector<ModuleVariable> variables = describe_module(image, start).variables;
  ASSERT_EQ(variables.size(), 4);
  EXPECT_EQ(initial_value<std::uint64_t>(variables[0], 0), variables[1].info.address);
  EXPECT_EQ(variables[2].object, 1);
  EXPECT_EQ(initial_value<int>(variables[3], 0), 1);
}

TEST(Module, RefusesWhatPassesALimit) {
  EXPECT_TRUE(contains(error_of(ptx_image(".global .b8 huge[2000000000];")), "variable huge (1.863 GiB) does not fit"));
  EXPECT_TRUE(contains(error_of(ptx_image(".global .b8 two[2] = {1, 2, 3};")), "expected no more values"));
  EXPECT_TRUE(contains(error_of(ptx_image(".entry k() " + std::string(1000, '{'))), "nest less deeply"));
  EXPECT_TRUE(contains(error_of(ptx_image("\n.entry 5")), "line 5 of the program's PTX"));
}

TEST(Module, SurvivesDamagedPtx) { expect_survives_damage(example, ptx_image); }

TEST(Ptx, GivesTheUsersLineForInlinedCode) {
  const ptx::Unit unit = ptx::parse(R"(.entry k() {
    ret;
    .loc 1 50 3
    .loc 2 402 9, function_name $L__info_string0, inlined_at 1 50 3
    .loc 2 397 9, function_name $L__info_string1, inlined_at 2 402 9
    ret;
    .loc 1 7 1, function_name $L__info_string2, inlined_at 1 50 3
    ret;
  }
  .file 1 "/home/me/blur.cu"
  .file 2 "/usr/local/cuda/include/sm_30_intrinsics.hpp")");
  const std::vector<ptx::Instruction>& instructions = unit.functions.at(0).instructions;
  EXPECT_EQ(unit.source_line(instructions.at(0)), "line 2 of the PTX");
  EXPECT_EQ(unit.source_line(instructions.at(1)), "blur.cu:50");
  EXPECT_EQ(unit.source_line(instructions.at(2)), "blur.cu:7");
}

TEST(KernelNames, AreWrittenAsAtALaunch) {
  EXPECT_EQ(readable_kernel_name("_Z5saxpyfPKfPfi"), "saxpy");
  EXPECT_EQ(readable_kernel_name("_ZN2nn5applyIfEEvPFT_S1_E"), "nn::apply<float>");
  EXPECT_EQ(readable_kernel_name("_ZN12_GLOBAL__N_14scanEv"), "scan");
  EXPECT_EQ(readable_kernel_name("__nv_static_21__6e1f_4_a_cu_main__Z7computei"), "compute");
  EXPECT_EQ(readable_kernel_name("f"), "f");
}

class CompiledModule : public testing::Test {
 protected:
  void SetUp() override {
    const std::filesystem::path path = build_path("tests/gpu_bridge/module/sample.fatbin");
    if (!exists(path)) GTEST_SKIP() << "needs the CUDA Toolkit";
    fatbin = read_file(path, 1_MiB);
  }

  std::string fatbin;
};

TEST_F(CompiledModule, ReadsTheSameFromPtxAndFromMachineCode) {
  const ModuleImage both = image_of(fatbin), machine_code = {make_fatbin(unpack(both).cubins.at(0), 2)};
  for (const ModuleImage& image : {both, machine_code}) {
    const ModuleDescription module = describe_module(image, start);
    const KernelInfo& kernel = module.kernels.at(0);
    EXPECT_EQ(kernel.name, "mix");
    EXPECT_GE(kernel.registers, 8);
    EXPECT_EQ(kernel.static_shared.count, 512);
    EXPECT_EQ(kernel.max_threads, 128);
    EXPECT_EQ(kernel.parameters.at(1).size, 16);
    EXPECT_EQ(kernel.parameters.at(2).offset, 24);
    ASSERT_EQ(module.variables.size(), 3);
    EXPECT_EQ(initial_value<float>(*std::ranges::find(module.variables, true, &ModuleVariable::is_constant), 0), 1.5F);
    EXPECT_EQ(std::ranges::count(module.variables, "total", [](const auto& each) { return each.info.name; }), 1);
  }
}

TEST_F(CompiledModule, SurvivesDamage) {
  expect_survives_damage(fatbin, image_of);
  expect_survives_damage(unpack(image_of(fatbin)).cubins.at(0),
                         [](std::string_view cubin) { return ModuleImage{make_fatbin(cubin, 2)}; });
}

}  // namespace
}  // namespace gpuvp::tests
