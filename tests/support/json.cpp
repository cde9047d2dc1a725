#include "tests/support/json.h"

#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <stdexcept>

namespace gpuvp::tests {

struct Json::Document {
  rapidjson::Document root;
  std::string source;

  const rapidjson::Value& at(const std::string& pointer, rapidjson::Type type) const {
    const rapidjson::Value* value = rapidjson::Pointer(pointer.c_str()).Get(root);
    if (value == nullptr || value->GetType() != type) {
      throw std::runtime_error("nothing of that type at " + pointer + " in " + source.substr(0, 4000));
    }
    return *value;
  }
};

Json::Json(const std::string& text) {
  auto document = std::make_shared<Document>();
  document->source = text;
  document->root.Parse<rapidjson::kParseFullPrecisionFlag | rapidjson::kParseValidateEncodingFlag>(text.c_str());
  if (document->root.HasParseError()) throw std::runtime_error("not JSON: " + text.substr(0, 4000));
  document_ = std::move(document);
}

bool Json::has(const std::string& pointer) const {
  return rapidjson::Pointer(pointer.c_str()).Get(document_->root) != nullptr;
}

double Json::number(const std::string& pointer) const {
  return document_->at(pointer, rapidjson::kNumberType).GetDouble();
}

std::string Json::text(const std::string& pointer) const {
  return document_->at(pointer, rapidjson::kStringType).GetString();
}

std::size_t Json::size(const std::string& pointer) const {
  return document_->at(pointer, rapidjson::kArrayType).Size();
}

std::vector<std::string> Json::keys(const std::string& pointer) const {
  std::vector<std::string> names;
  for (const auto& member : document_->at(pointer, rapidjson::kObjectType).GetObject())
    names.emplace_back(member.name.GetString());
  return names;
}

std::vector<std::string> Json::leaves() const {
  std::vector<std::string> found;
  std::vector<std::string> open{""};
  while (!open.empty()) {
    const std::string pointer = open.back();
    open.pop_back();
    const rapidjson::Value& value = *rapidjson::Pointer(pointer.c_str()).Get(document_->root);
    if (value.IsObject()) {
      for (const std::string& key : keys(pointer)) open.push_back(pointer + "/" + key);
    } else if (value.IsArray()) {
      for (std::size_t index = 0; index < value.Size(); ++index) open.push_back(pointer + "/" + std::to_string(index));
    } else {
      found.push_back(pointer);
    }
  }
  return found;
}

}  // namespace gpuvp::tests
