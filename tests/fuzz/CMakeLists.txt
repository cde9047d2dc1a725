gpuvp_library(fuzz_targets SOURCES targets.cpp USES gpuvp_replay test_support)
gpuvp_test(fuzz_tests SOURCES findings_test.cpp USES fuzz_targets)

# It links only in the `fuzz` preset, which has clang and the sanitizers.
gpuvp_program(fuzzer SOURCES fuzzer.cpp USES fuzz_targets -fsanitize=fuzzer)
set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
