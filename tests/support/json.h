#pragma once

#include <memory>
#include <string>
#include <vector>

namespace gpuvp::tests {

/// A JSON document, read by JSON Pointer: `summary.number("/tenants/main/slowdown")`. A wrong pointer throws.
class Json {
 public:
  explicit Json(const std::string& text);

  bool has(const std::string& pointer) const;
  double number(const std::string& pointer) const;
  std::string text(const std::string& pointer) const;
  /// Of an array.
  std::size_t size(const std::string& pointer) const;
  /// Of an object, in order.
  std::vector<std::string> keys(const std::string& pointer) const;

  /// Of every number and text in the document.
  std::vector<std::string> leaves() const;

 private:
  struct Document;
  std::shared_ptr<const Document> document_;
};

}  // namespace gpuvp::tests
