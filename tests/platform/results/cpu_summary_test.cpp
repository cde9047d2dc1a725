#include "platform/results/cpu_summary.h"

#include <gtest/gtest.h>

namespace gpuvp::tests {
namespace {

/// How the row of a contended line names this function.
std::string printed_name(const std::string& function) {
  platform::ContendedLine line;
  line.functions = {function};
  platform::Results results;
  results.tenants.emplace_back().contended_lines = std::vector{line};
  const std::string row = platform::cache_table(results);
  const std::size_t start = row.find(", in ") + std::string_view(", in ").size();
  return row.substr(start, row.find('\n') - start);
}

TEST(CacheTable, ShortensTheNamesOfLongTemplates) {
  EXPECT_EQ(printed_name("count<4>"), "count<4>");
  EXPECT_EQ(printed_name("std::vector<std::thread, std::allocator<std::thread> >::_M_realloc_insert<int&>"),
            "std::vector<>::_M_realloc_insert<>");
  const std::string unpaired = "std::operator<< <char, std::char_traits<char>, std::allocator<char> >";
  EXPECT_EQ(printed_name(unpaired), unpaired);
}

TEST(CacheTable, NamesTheLambdaThatAThreadRuns) {
  const auto run_by_thread = [](const std::string& body) {
    return printed_name("std::thread::_State_impl<std::thread::_Invoker<std::tuple<" + body + "> > >::_M_run");
  };
  EXPECT_EQ(run_by_thread("search(unsigned int, int)::{lambda(int)#1}, int"), "a lambda of search");
  EXPECT_EQ(run_by_thread("main::{lambda()#2}"), "a lambda of main");
  EXPECT_EQ(run_by_thread("(anonymous namespace)::Pool::start()::{lambda()#1}"), "a lambda of Pool::start");
}

}  // namespace
}  // namespace gpuvp::tests
