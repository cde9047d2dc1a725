#include "platform/toolchain/toolchain.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "platform/toolchain/compiler_call.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

using namespace platform;

const Toolchain cuda_13{"gcc", "g++", "guest", CudaToolkit{"nvcc", "cuda/include", 13}};
const Toolchain no_cuda{"gcc", "g++", "guest"};
const std::string default_target = "-gencode=arch=compute_75,code=[compute_75,sm_90]";

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += word + " ";
  return text;
}

std::string command(const std::vector<std::string>& words, const Toolchain& toolchain = cuda_13) {
  return joined(plan_compiler_call(words, toolchain).command);
}

std::string notices(const std::vector<std::string>& words) {
  return joined(plan_compiler_call(words, cuda_13).notices);
}

TEST(CompilerCall, BuildsCAndCppWithoutTheToolkit) {
  EXPECT_EQ(command({"-O2", "a.c", "b.cpp", "-o", "x.cu"}, no_cuda),
            "gcc -static -L guest -isystem guest/include -O2 a.c b.cpp -o x.cu -lgpuvp_dataflow -lmpi -lstdc++ -lm ");
  EXPECT_EQ(command({"-c", "a.c"}, no_cuda), "gcc -static -L guest -isystem guest/include -c a.c ");
}

TEST(CompilerCall, SaysWhatToInstallForCuda) {
  const std::string message = message_of<InputError>([] { command({"a.cu"}, no_cuda); });
  EXPECT_TRUE(contains(message, "a.cu: this needs the CUDA Toolkit"));
  EXPECT_TRUE(contains(message, "apt-get install cuda-toolkit"));
}

TEST(CompilerCall, TakesNvccForCudaSourcesAndForItsOwnOptions) {
  EXPECT_TRUE(command({"a.cu"}).starts_with("nvcc "));
  EXPECT_TRUE(command({"-x", "cu", "a.cpp"}).starts_with("nvcc "));
  EXPECT_TRUE(command({"--compiler-options=-Wall", "a.cpp"}).starts_with("nvcc "));
  EXPECT_TRUE(command({"a.cpp"}).starts_with("gcc "));
}

TEST(CompilerCall, TakesNvccForALibraryThatNeedsADeviceLink) {
  const TemporaryFolder folder;
  replace_file(folder.path() / "libkernels.a", "a section named __nv_relfatbin");
  replace_file(folder.path() / "libplain.a", "no such section");
  EXPECT_TRUE(command({"a.c", "-lkernels", "-L", folder.path()}).starts_with("nvcc "));
  EXPECT_TRUE(command({"a.c", "-lplain", "-L", folder.path()}).starts_with("gcc "));
  replace_file(folder.path() / "linked.o", "a symbol named __cudaPrelinkedFatbins");
  EXPECT_TRUE(command({folder.path() / "linked.o", "-lkernels", "-L", folder.path()}).starts_with("gcc "));
}

TEST(CompilerCall, ReadsFilesOfOptions) {
  const TemporaryFolder folder;
  const std::string inner = folder.path() / "inner", outer = folder.path() / "outer";
  replace_file(inner, "-I\"a b\" -DX='\"'\\ y\r\n-mavx2");
  replace_file(outer, "@" + inner + " a.cu");
  EXPECT_EQ(command({"--options-file", outer}), command({"-Ia b", "-DX=\" y", "a.cu"}));
  EXPECT_EQ(command({"-optf=" + outer + "," + inner}), command({"@" + outer, "@" + inner}));
  replace_file(inner, "@" + outer);
  EXPECT_TRUE(contains(message_of<InputError>([&] { command({"@" + outer}); }), "nest more than 8 deep"));
}

TEST(CompilerCall, EmbedsPtxMachineCodeAndLinesByDefault) {
  EXPECT_TRUE(contains(command({"a.cu"}), "-lineinfo " + default_target));
  EXPECT_TRUE(contains(command({"-arch=native", "a.cu"}), default_target));
  EXPECT_TRUE(contains(command({"-arch", "compute_80", "a.cu"}), "arch=compute_80,code=[compute_80,sm_90]"));
  EXPECT_TRUE(contains(command({"-ptx", "a.cu"}), " -arch=compute_75 "));
  EXPECT_FALSE(contains(command({"-G", "a.cu"}), "-lineinfo"));
}

TEST(CompilerCall, BuildsForTheOldestTargetAndRaisesObsoleteOnes) {
  const std::vector<std::string> own{"-gencode", "arch=compute_120,code=sm_120", "-gencode",
                                     "arch=compute_80,code=sm_80", "a.cu"};
  EXPECT_EQ(command(own), command({"-arch=compute_80", "a.cu"}));
  EXPECT_EQ(command({"-arch=all-major", "-dlto", "a.cu"}), command({"a.cu"}));
  EXPECT_TRUE(contains(command({"-arch=sm_90a", "a.cu"}), "arch=compute_90a,code=[compute_90a,sm_90a]"));

  const std::vector<std::string> obsolete{"-arch=sm_35", "--generate-code=arch=compute_20,code=sm_20", "a.cu"};
  EXPECT_EQ(command(obsolete), command({"a.cu"}));
  EXPECT_TRUE(contains(notices(obsolete), "architecture 20, so it is raised to 75"));
}

TEST(CompilerCall, LeavesOutWhatOnlyANativeBuildHas) {
  const std::vector<std::string> words{"-ccbin", "g++", "-m64", "-mavx2", "a.cu", "-lcudart", "-lcublas,z"};
  EXPECT_EQ(command(words), command({"a.cu", "-lz"}));
  EXPECT_TRUE(contains(notices(words), "-lcublas is left out"));
  EXPECT_TRUE(contains(notices(words), "-mavx2 is left out"));
  EXPECT_EQ(command({"a.cu", "/cuda/libcudart_static.a", "/cuda/libcufft.so.12"}), command({"a.cu"}));
  EXPECT_TRUE(contains(command({"a.cu", "libnccl_helpers.a"}), "libnccl_helpers.a"));
}

TEST(CompilerCall, FindsX86OptionsInListsAndForAnyProcessor) {
  EXPECT_EQ(command({"-Xcompiler", "-O3 -march=native", "a.cu"}), command({"-Xcompiler", "-O3", "a.cu"}));
  EXPECT_EQ(command({"-Xcompiler=-m64,-Wall,-mavx2,-g", "a.cu"}), command({"-Xcompiler", "-Wall,-g", "a.cu"}));
  EXPECT_EQ(command({"-march=haswell", "-mtune=znver3", "a.c"}), command({"a.c"}));
  EXPECT_TRUE(contains(command({"-march=armv8-a+crc", "a.c"}), "-march=armv8-a+crc"));
}

TEST(CompilerCall, TellsTheTwoKindsOfWerrorApart) {
  EXPECT_TRUE(contains(command({"-Werror", "a.cu"}), " -Xcompiler -Werror a.cu"));
  EXPECT_TRUE(command({"-Werror", "-Werror=reorder", "a.c"}).starts_with("gcc "));
  EXPECT_TRUE(contains(command({"-Werror", "all-warnings", "a.cpp"}), ".h -Werror all-warnings a.cpp"));
  EXPECT_TRUE(contains(command({"-Werror=all-warnings", "a.cu"}), ".h -Werror=all-warnings a.cu"));
}

TEST(CompilerCall, HandsTheHostsOptionsPastNvcc) {
  EXPECT_TRUE(contains(command({"-Ofast", "-std=gnu++17", "a.cu"}), "-Xcompiler -Ofast -Xcompiler -std=gnu++17"));
}

TEST(CompilerCall, RefusesSharedLibraries) {
  EXPECT_TRUE(contains(message_of<InputError>([] { command({"-shared", "a.c"}); }), "linked statically"));
}

class BuildProgram : public testing::Test {
 protected:
  BuildProgram() {
    ::setenv("XDG_CACHE_HOME", (root.path() / "a cache").c_str(), 1);
    create_directory(folder);
    replace_file(folder / "the answer.h", "#define ANSWER 1\n");
    replace_file(source, "#include \"the answer.h\"\nint main(void) { int new = ANSWER; return new; }\n");
  }

  Toolchain toolchain = installed_toolchain(build_path(""));
  TemporaryFolder root;
  std::filesystem::path folder = root.path() / "my $files, #1";
  std::filesystem::path source = folder / "a program.c";
};

TEST_F(BuildProgram, RebuildsOnlyWhenAnIncludedFileChanges) {
  const std::filesystem::path first = build_program(source, toolchain);
  replace_file(first, "not built again");
  EXPECT_EQ(read_file(build_program(source, toolchain), 1_MiB), "not built again");

  replace_file(folder / "the answer.h", "#define ANSWER 2\n");
  EXPECT_TRUE(read_file(build_program(source, toolchain), 16_MiB).starts_with("\177ELF"));
}

TEST_F(BuildProgram, GivesTheSameBytesWhereverTheCacheIs) {
  const std::string first = read_file(build_program(source, toolchain), 16_MiB);
  ::setenv("XDG_CACHE_HOME", (root.path() / "elsewhere").c_str(), 1);
  EXPECT_TRUE(read_file(build_program(source, toolchain), 16_MiB) == first);
}

TEST_F(BuildProgram, NamesTheFileThatFails) {
  EXPECT_TRUE(contains(message_of<InputError>([&] { build_program(folder / "absent.c", toolchain); }),
                       "absent.c: cannot read"));
  replace_file(source, "#error on purpose\n");
  EXPECT_TRUE(
      contains(message_of<InputError>([&] { build_program(source, toolchain); }), "a program.c: it does not compile"));
}

TEST_F(BuildProgram, CompilerExitCodePassesThrough) {
  const std::string object = folder / "a.o";
  EXPECT_EQ(run_compiler(std::vector<std::string>{"-c", source, "-o", object}, toolchain), 0);
  EXPECT_EQ(run_compiler(std::vector<std::string>{"-c", source, "-o", object, "-Dreturn=?"}, toolchain), 1);
}

TEST(CompilerNames, ServeAMakefileThatCallsMpisCompilers) {
  const Workspace workspace;
  workspace.write("rank.c", R"(#include <mpi.h>
int rank(void) { int own; MPI_Comm_rank(MPI_COMM_WORLD, &own); return own; })");
  workspace.write("main.cpp", R"(#include <mpi.h>
#include <cstdio>
extern "C" int rank();
int main() { MPI_Init(nullptr, nullptr); if (rank() == 1) std::puts("second"); return MPI_Finalize(); })");
  workspace.write("Makefile", "app:\n\tmpicc -c rank.c\n\tmpic++ -c main.cpp\n\tmpicxx main.o rank.o -o app\n");
  const Outcome built = workspace.execute({"sh", "-c", R"(PATH="$0:$PATH" make)", build_path("lib/gpuvp/bin")});
  ASSERT_EQ(built.exit_code, 0) << built.err;
  EXPECT_EQ(workspace.gpuvp({"run", "app", "--set", "tenants.main.ranks=2", "--set", "gpu.count=0"}).out, "second\n");
}

TEST(InstalledToolchain, TakesANamedToolkitOnlyOfItsRuntimesVersion) {
  const int version = installed_toolchain().runtime_version;
  if (version == 0) GTEST_SKIP() << "no CUDA Toolkit";
  const TemporaryFolder other;
  create_directory(other.path() / "bin");
  create_directory(other.path() / "include");
  replace_file(other.path() / "bin/nvcc", "");
  ::setenv("CUDAToolkit_ROOT", other.path().c_str(), 1);
  const auto is_taken_with = [&](int number) {
    replace_file(other.path() / "include/cuda_runtime_api.h", "#define CUDART_VERSION  " + std::to_string(number));
    const std::optional<CudaToolkit> found = installed_toolchain().cuda;
    return found && equivalent(found->nvcc, other.path() / "bin/nvcc");
  };
  EXPECT_TRUE(is_taken_with(version * 1000 + 20));
  EXPECT_FALSE(is_taken_with(version * 1000 + 1000));
}

}  // namespace
}  // namespace gpuvp::tests
