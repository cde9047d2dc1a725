// A test program holds several cases, since each build takes seconds. Its first argument picks one.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

#define REQUIRE(condition)                                                         \
  do {                                                                             \
    if (!(condition)) {                                                            \
      std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      std::exit(1);                                                                \
    }                                                                              \
  } while (false)

struct Case {
  std::string_view name;
  void (*run)();
};

#define CASE(function) \
  Case { #function, function }

inline int run_case(int argc, char** argv, std::initializer_list<Case> cases) {
  for (const Case& one : cases) {
    if (argc < 2 || one.name != argv[1]) continue;
    one.run();
    return 0;
  }
  std::fputs("no such case\n", stderr);
  return 2;
}
