#include "platform/debug/emit/probes.h"

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <fmt/core.h>

#include <cstring>
#include <limits>

#include "models/bus/bus.h"
#include "models/gpu/abi.h"
#include "models/tlm/systemc_time.h"
#include "platform/debug/emit/bus_log.h"
#include "platform/debug/emit/waveforms.h"

namespace gpuvp::platform {
namespace {

using sc_core::sc_object;

constexpr std::string_view gpu_link = "pcie_";

/// Its name, without the node's if there is only one.
std::string_view path_of(const sc_object& object) {
  constexpr std::string_view only_node = "node.";
  const std::string_view name = object.name();
  return name.substr(name.starts_with(only_node) ? only_node.size() : 0);
}

/// The part of a node that holds `object`.
const sc_object& part_of(const sc_object& object) {
  const sc_object* parent = object.get_parent_object();
  return parent != nullptr && parent->get_parent_object() != nullptr ? part_of(*parent) : object;
}

/// A user's device may be called "pcie_switch_0", and is none.
bool is_gpu_link(const sc_object& part) {
  const std::string_view name = part.basename();
  return name.starts_with(gpu_link) && name.find_first_not_of("0123456789", gpu_link.size()) == std::string_view::npos;
}

/// Of the part that holds `object`. A GPU's link goes by the GPU's name.
std::string part_name(const sc_object* object) {
  if (object == nullptr) return "";
  const sc_object& part = part_of(*object);
  std::string name(path_of(part));
  return is_gpu_link(part) ? name.replace(name.rfind(gpu_link), gpu_link.size(), "gpu_") : name;
}

std::string_view response_name(tlm::tlm_response_status status) {
  switch (status) {
    case tlm::TLM_OK_RESPONSE:
      return "ok";
    case tlm::TLM_INCOMPLETE_RESPONSE:
      return "incomplete";
    case tlm::TLM_ADDRESS_ERROR_RESPONSE:
      return "address_error";
    case tlm::TLM_COMMAND_ERROR_RESPONSE:
      return "command_error";
    case tlm::TLM_BURST_ERROR_RESPONSE:
      return "burst_error";
    case tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE:
      return "byte_enable_error";
    default:
      return "generic_error";
  }
}

}  // namespace

class Probes::Module : public sc_core::sc_module {
 public:
  Module(const sc_core::sc_module_name& name, BusLog* bus_log, Waveforms* waveforms)
      : sc_module(name), bus_log_(bus_log), waveforms_(waveforms) {}

 private:
  void end_of_elaboration() override {
    for (sc_object* top : std::vector(sc_core::sc_get_top_level_objects())) {
      if (top == this) continue;
      // The node's own signals only join ports, and have no names worth showing.
      for (sc_object* part : top->get_child_objects()) {
        if (dynamic_cast<sc_core::sc_module*>(part) != nullptr) visit(*part);
      }
    }
  }

  void visit(sc_object& object) {
    if (auto* bus = dynamic_cast<models::Bus*>(&object)) bus->observe(std::bind_front(&Module::see, this));
    if (waveforms_ != nullptr) {
      auto* port = dynamic_cast<sc_core::sc_port_base*>(&object);
      sc_core::sc_interface* channel =
          port != nullptr ? port->get_interface() : dynamic_cast<sc_core::sc_interface*>(&object);
      trace<bool>(object, channel);
      trace<std::uint32_t>(object, channel);
      trace<std::uint64_t>(object, channel);
    }
    for (sc_object* child : object.get_child_objects()) visit(*child);
  }

  /// Does nothing unless `channel` is a signal of this type.
  template <class Value>
  void trace(const sc_object& object, sc_core::sc_interface* channel) {
    auto* source = dynamic_cast<sc_core::sc_signal_in_if<Value>*>(channel);
    if (source == nullptr) return;
    const Waveforms::Signal signal =
        waveforms_->signal(std::string(path_of(object)), std::numeric_limits<Value>::digits);
    sc_core::sc_spawn_options method;
    method.spawn_method();
    method.set_sensitivity(&source->value_changed_event());
    sc_core::sc_spawn([=, this] { waveforms_->set(signal, models::systemc_now(), source->read()); },
                      sc_core::sc_gen_unique_name("trace"), &method);
  }

  void see(const models::BusTransaction& transaction) {
    if (bus_log_ != nullptr && !bus_log_->is_full()) log(transaction);
    if (waveforms_ != nullptr && is_doorbell(transaction)) ring(transaction);
  }

  void log(const models::BusTransaction& transaction) {
    const tlm::tlm_generic_payload& payload = transaction.payload;
    const bool has_data = payload.is_write() || (payload.is_read() && payload.is_response_ok());
    const std::string_view command = payload.is_write() ? "write" : payload.is_read() ? "read" : "ignore";
    bus_log_->add({transaction.start, transaction.end,
                   part_name(sc_core::sc_get_current_process_handle().get_process_object()),
                   part_name(transaction.target), command, payload.get_address(), payload.get_data_length(),
                   std::span(payload.get_data_ptr(), has_data ? payload.get_data_length() : 0),
                   response_name(payload.get_response_status())});
  }

  static bool is_doorbell(const models::BusTransaction& transaction) {
    return transaction.payload.is_write() && transaction.payload.is_response_ok() &&
           transaction.offset >= abi::page_size &&
           transaction.offset % abi::page_size == static_cast<std::uint64_t>(abi::ContextRegister::doorbell) &&
           is_gpu_link(part_of(*transaction.target));
  }

  void ring(const models::BusTransaction& transaction) {
    std::uint64_t value = 0;
    std::memcpy(&value, transaction.payload.get_data_ptr(), sizeof value);
    const std::string gpu = part_name(transaction.target);
    const std::string context = fmt::format("{}.doorbell_{}", gpu, transaction.offset / abi::page_size);
    waveforms_->set(waveforms_->signal(gpu + ".doorbell", Waveforms::event), transaction.start, 1);
    waveforms_->set(waveforms_->signal(context, std::numeric_limits<std::uint64_t>::digits), transaction.start, value);
  }

  BusLog* const bus_log_;
  Waveforms* const waveforms_;
};

Probes::Probes(BusLog* bus_log, Waveforms* waveforms)
    : module_(std::make_unique<Module>("probes", bus_log, waveforms)) {}

Probes::~Probes() = default;

}  // namespace gpuvp::platform
