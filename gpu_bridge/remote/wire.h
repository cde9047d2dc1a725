#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <type_traits>

#include "gpu_bridge/remote/messages.h"

/// How each kind of value is laid out in a frame. A struct is its fields in order, as its `fields` lists them. One that
/// lists them with `record` has its length in front, and so may gain fields at its end.
namespace gpuvp::bridge::protocol {

static_assert(std::endian::native == std::endian::little, "numbers go on the wire as they lie in memory");

/// For `void fields(auto& wire, Is<T> auto& value)`, which calls `wire` with each field of a T. The writer passes a
/// const T and the reader does not, so one list serves both directions.
template <class Value, class T>
concept Is = std::is_same_v<std::remove_const_t<Value>, T>;

template <class T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

class WireWriter {
 public:
  explicit WireWriter(std::vector<std::byte>& bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  template <class... Values>
  void record(const Values&... values) {
    const std::size_t start = bytes_.size();
    put(std::uint32_t{0});
    (put(values), ...);
    const auto length = static_cast<std::uint32_t>(bytes_.size() - start - sizeof(std::uint32_t));
    std::memcpy(&bytes_[start], &length, sizeof length);
  }
  /// Only a reader has anything to check.
  void require(bool /*holds*/, std::string_view /*violation*/) {}

 private:
  void append(std::span<const std::byte> bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

  template <class T>
  void put(const T& value) {
    if constexpr (Scalar<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else {
      fields(*this, value);
    }
  }
  void put(Bytes size) { put(size.count); }
  void put(Time time) { put(time.count()); }
  void put(std::span<const std::byte> bytes) {
    put(static_cast<std::uint32_t>(bytes.size()));
    append(bytes);
  }
  void put(const std::vector<std::byte>& bytes) { put(std::span(bytes)); }
  void put(std::string_view text) { put(std::as_bytes(std::span(text))); }
  void put(const std::string& text) { put(std::string_view(text)); }

  template <class T>
  void put(const std::vector<T>& list) {
    put(static_cast<std::uint32_t>(list.size()));
    for (const T& element : list) put(element);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(static_cast<std::uint8_t>(value.has_value()));
    if (value) put(*value);
  }
  template <class... Alternatives>
  void put(const std::variant<Alternatives...>& choice) {
    put(static_cast<std::uint8_t>(choice.index()));
    std::visit([this](const auto& value) { this->put(value); }, choice);
  }

  std::vector<std::byte>& bytes_;
};

/// Trusts no length or tag that it reads.
class WireReader {
 public:
  /// What to do with the fields that a later release has added to a record.
  enum class LaterFields : std::uint8_t { skip, refuse_unless_zero };

  explicit WireReader(std::span<const std::byte> bytes, LaterFields later_fields = LaterFields::skip)
      : rest_(bytes), later_fields_(later_fields) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  /// Fields that an earlier release did not write keep the values that they have.
  template <class... Values>
  void record(Values&... values) {
    WireReader inside(next<std::span<const std::byte>>(), later_fields_);
    ((inside.at_end() ? void() : inside.get(values)), ...);
    require(later_fields_ == LaterFields::skip ||
                std::ranges::all_of(inside.rest_, [](std::byte byte) { return byte == std::byte{0}; }),
            "a request asks for something that the server's release of gpuvp lacks. Update the server");
  }
  void require(bool holds, std::string_view violation) {
    if (!holds) throw Violation(std::string(violation));
  }
  bool at_end() const { return rest_.empty(); }

 private:
  static constexpr std::uint32_t list_limit = 1 << 20;

  std::span<const std::byte> take(std::size_t count) {
    require(count <= rest_.size(), "a message is cut short");
    const auto taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (Scalar<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else {
      fields(*this, value);
    }
  }
  void get(Bytes& size) { get(size.count); }
  void get(Time& time) {
    time = Time(next<Time::rep>());
    require(time >= Time::zero(), "a time is negative");
  }
  void get(std::span<const std::byte>& bytes) { bytes = take(next<std::uint32_t>()); }
  void get(std::vector<std::byte>& bytes) {
    const auto view = next<std::span<const std::byte>>();
    bytes.assign(view.begin(), view.end());
  }
  void get(std::string_view& text) {
    const auto view = next<std::span<const std::byte>>();
    text = {reinterpret_cast<const char*>(view.data()), view.size()};
  }
  void get(std::string& text) { text = next<std::string_view>(); }
  void get(bool& flag) {
    const auto byte = next<std::uint8_t>();
    require(byte <= 1, "a flag is neither 0 nor 1");
    flag = byte == 1;
  }

  template <class T>
  void get(std::vector<T>& list) {
    const auto count = next<std::uint32_t>();
    require(count <= list_limit, "a list is too long");
    for (std::uint32_t i = 0; i < count; ++i) get(list.emplace_back());
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (next<bool>()) get(value.emplace());
  }
  template <class... Alternatives>
  void get(std::variant<Alternatives...>& choice) {
    const auto tag = next<std::uint8_t>();
    require(tag < sizeof...(Alternatives), "a tag is unknown");
    std::uint8_t place = 0;
    ((place++ == tag ? get(choice.template emplace<Alternatives>()) : void()), ...);
  }

  std::span<const std::byte> rest_;
  LaterFields later_fields_;
};

}  // namespace gpuvp::bridge::protocol
