#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "gpu_bridge/backend_choice.h"
#include "gpu_bridge/remote/worker.h"
#include "tests/gpu_bridge/ptx_image.h"
#include "tests/support/errors.h"
#include "tests/support/server.h"

namespace gpuvp::tests {

using namespace bridge;

enum class Way : std::uint8_t { cpu, cpu_worker, cpu_server, cuda, cuda_server };

inline std::string name_of(const testing::TestParamInfo<Way>& way) {
  constexpr const char* names[] = {"cpu", "cpu_worker", "cpu_server", "cuda", "cuda_server"};
  return names[static_cast<int>(way.param)];
}

/// One new client of the server.
inline BackendChoice client_of(const TestServer& server) {
  BackendRequest request = parse_backend(server.address());
  request.token_file = server.token_file();
  return resolve_backend(request);
}

/// What every back end must do, whichever way it is reached.
class BackendContract : public testing::TestWithParam<Way> {
 protected:
  static constexpr DeviceAddress buffer = device_window_start;
  static constexpr DeviceAddress variables_at = device_window_end - module_variable_room.count;

  void SetUp() override {
    if (on_card()) {
      static const BackendChoice choice = resolve_backend({});
      if (choice.kind != BackendChoice::Kind::cuda) GTEST_SKIP() << "no GPU: " << choice.why_no_gpu;
    }
    if (GetParam() == Way::cpu_server || GetParam() == Way::cuda_server) {
      server.emplace(on_card() ? "cuda" : "cpu", std::vector<std::string>{"--max-memory", "1TiB"});
    }
    backend = open();
  }

  bool on_card() const { return GetParam() == Way::cuda || GetParam() == Way::cuda_server; }

  std::unique_ptr<Backend> open() {
    if (server) return open_session(client_of(*server), &stop);
    if (GetParam() == Way::cpu_worker) return open_worker(worker_program(), "cpu", &stop);
    return open_session({.kind = on_card() ? BackendChoice::Kind::cuda : BackendChoice::Kind::cpu}, &stop);
  }

  template <class T>
  void write(DeviceAddress to, const std::vector<T>& values) {
    backend->write(to, std::as_bytes(std::span(values)));
  }

  template <class T = std::uint32_t>
  std::vector<T> read(DeviceAddress from, std::size_t count) {
    std::vector<T> values(count, static_cast<T>(0xAA));
    backend->read(from, std::as_writable_bytes(std::span(values)));
    return values;
  }

  void load(const ModuleImage& image) { module = backend->load(image, variables_at); }
  void load(std::string_view ptx) { load(ptx_image(ptx)); }

  DeviceAddress address_of(std::string_view variable) const {
    const auto found = std::ranges::find(module.variables, variable, &VariableInfo::name);
    return module.variables.at(found - module.variables.begin()).address;
  }

  /// One thread of `kernel`; change the result for more.
  template <class... Arguments>
  Launch launch_of(std::string_view kernel, const Arguments&... arguments) const {
    const auto found = std::ranges::find(module.kernels, kernel, &KernelInfo::name);
    return {.module = module.id,
            .kernel = static_cast<std::uint32_t>(found - module.kernels.begin()),
            .arguments = pack_arguments(arguments...)};
  }

  LaunchResult run(const Launch& launch) {
    LaunchResult result = backend->launch(launch);
    if (result.fault) ADD_FAILURE() << result.fault->detail;
    return result;
  }

  std::atomic<bool> stop = false;
  std::optional<TestServer> server;
  std::unique_ptr<Backend> backend;
  ModuleInfo module;
};

}  // namespace gpuvp::tests
