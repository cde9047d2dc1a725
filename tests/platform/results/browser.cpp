#include "tests/platform/results/browser.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>

#include "base/json_writer.h"

namespace gpuvp::tests {
namespace {}  // namespace

bool has_chromium() { return Workspace().execute({"bash", "-c", "command -v chromium"}).exit_code == 0; }

Browser::Browser() {
  for (const char* pipe : {"commands", "answers"}) ::mkfifo(workspace_.path(pipe).c_str(), 0600);
  // It ends when the pipe of commands is closed. Its own calls home are turned off, and no host's name resolves.
  std::vector<std::string> command{
      "bash", "-c",
      R"(exec chromium --headless --remote-debugging-pipe --user-data-dir=profile --window-size=1280,1000 \
           --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
           --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND' "$@" about:blank 3<commands 4>answers)",
      "bash"};
  if (::geteuid() == 0) command.emplace_back("--no-sandbox");
  process_ = workspace_.start(command);
  commands_ = FileDescriptor(::open(workspace_.path("commands").c_str(), O_WRONLY | O_CLOEXEC));
  answers_ = FileDescriptor(::open(workspace_.path("answers").c_str(), O_RDONLY | O_CLOEXEC));

  const std::string tab = call("Target.createTarget", R"({"url": "about:blank"})").text("/result/targetId");
  session_ = call("Target.attachToTarget", fmt::format(R"({{"targetId": "{}", "flatten": true}})", tab))
                 .text("/result/sessionId");
  for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
}

Browser::~Browser() {
  commands_ = {};
  workspace_.wait_for(process_);
  ::kill(-process_, SIGKILL);  // its helpers, which may still be writing to the profile
}

void Browser::open(const std::filesystem::path& file) {
  is_loaded_ = false;
  call("Page.navigate", fmt::format(R"({{"url": {}}})", json_string("file://" + file.string())));
  while (!is_loaded_) receive();
  await_frame();
}

std::string Browser::evaluate(const std::string& expression) {
  const Json answer =
      call("Runtime.evaluate", fmt::format(R"({{"expression": {}, "awaitPromise": true}})",
                                           json_string("Promise.resolve(" + expression + ").then(String)")));
  if (answer.has("/result/exceptionDetails"))
    throw std::runtime_error(expression + ": " + answer.text("/result/result/description"));
  return answer.text("/result/result/value");
}

std::string Browser::text_of(const std::string& selector) {
  return evaluate(
      fmt::format(R"(document.querySelector({}).textContent.replaceAll("\u00a0", " "))", json_string(selector)));
}

void Browser::press(const std::string& key) {
  call("Input.dispatchKeyEvent", fmt::format(R"({{"type": "keyDown", "key": "{}"}})", key));
  await_frame();
}

void Browser::mouse(const std::string& type, double x, double y, const std::string& more) {
  call("Input.dispatchMouseEvent", fmt::format(R"({{"type": "{}", "x": {}, "y": {}, {}}})", type, x, y, more));
  await_frame();
}

void Browser::await_frame() {
  evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

Json Browser::call(const std::string& method, const std::string& parameters) {
  const std::string session = session_.empty() ? "" : fmt::format(R"(, "sessionId": "{}")", session_);
  write_all(
      commands_.get(),
      fmt::format(R"({{"id": {}, "method": "{}", "params": {}{}}})", ++calls_, method, parameters, session) + '\0');
  for (;;) {
    Json message = receive();
    if (message.has("/error")) throw std::runtime_error(method + ": " + message.text("/error/message"));
    if (message.has("/id")) return message;
  }
}

Json Browser::receive() {
  while (unread_.find('\0') == std::string::npos) {
    std::array<char, 1 << 16> chunk;
    const ssize_t count = ::read(answers_.get(), chunk.data(), chunk.size());
    if (count <= 0) throw std::runtime_error("Chromium has ended: " + workspace_.read("../err"));
    unread_.append(chunk.data(), count);
  }
  const std::string text = unread_.substr(0, unread_.find('\0'));
  unread_.erase(0, text.size() + 1);

  Json message(text);
  const std::string event = message.has("/method") ? message.text("/method") : "";
  if (event == "Page.loadEventFired") is_loaded_ = true;
  const bool is_request = event == "Network.requestWillBeSent" && message.text("/params/type") != "Document";
  if (is_request || event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
      event == "Log.entryAdded")
    complaints_ += text + '\n';
  return message;
}

}  // namespace gpuvp::tests
