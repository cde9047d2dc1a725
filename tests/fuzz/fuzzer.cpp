// libFuzzer's way into a target: fuzzer --target=NAME CORPUS_FOLDER [libFuzzer's options]. scripts/fuzz runs it.
#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "base/files.h"
#include "tests/fuzz/targets.h"

namespace {
const gpuvp::tests::FuzzTarget* chosen = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const gpuvp::tests::FuzzTarget& target : gpuvp::tests::fuzz_targets()) {
    if (*count > 2 && (*arguments)[1] == fmt::format("--target={}", target.name)) chosen = &target;
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "usage: fuzzer --target=frame|fatbin|ptx|recording CORPUS_FOLDER|FILE [OPTIONS]\n");
    std::exit(2);
  }
  if (const std::filesystem::path corpus = (*arguments)[2]; is_directory(corpus)) {
    int number = 0;
    for (const std::string& seed : chosen->seeds()) gpuvp::replace_file(corpus / fmt::format("seed{}", number++), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen->accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
