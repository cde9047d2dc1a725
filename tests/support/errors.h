#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

namespace gpuvp::tests {

/// The text of the `Expected` that `action` throws. The test fails if it throws none.
template <class Expected, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

/// For EXPECT_TRUE. It spares a test file GoogleMock, which doubles its time to compile and lint.
inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
}

}  // namespace gpuvp::tests
