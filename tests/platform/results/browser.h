#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/workspace.h"

namespace gpuvp::tests {

/// Whether `chromium` is on the PATH.
bool has_chromium();

/// A tab of headless Chromium, driven by its DevTools protocol over two pipes.
class Browser {
 public:
  Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  /// Returns when the page has been drawn.
  void open(const std::filesystem::path& file);
  /// The value of a JavaScript expression, as text.
  std::string evaluate(const std::string& expression);
  /// Of the first element that the selector matches, with plain spaces for those that do not break.
  std::string text_of(const std::string& selector);

  // A user's input. Each returns when the page has been drawn again.
  void press(const std::string& key);
  /// `type` and the fields in `more` are those of Input.dispatchMouseEvent.
  void mouse(const std::string& type, double x, double y, const std::string& more = R"("buttons": 0)");

  /// The errors, and the requests for anything but the page, since the last call.
  std::string take_complaints() { return std::exchange(complaints_, {}); }

 private:
  Json call(const std::string& method, const std::string& parameters = "{}");
  Json receive();
  void await_frame();

  Workspace workspace_;
  pid_t process_ = 0;
  FileDescriptor commands_, answers_;
  std::string unread_, session_, complaints_;
  int calls_ = 0;
  bool is_loaded_ = false;
};

}  // namespace gpuvp::tests
