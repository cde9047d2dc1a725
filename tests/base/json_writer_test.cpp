#include "base/json_writer.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

namespace gpuvp {
namespace {

template <class Value>
std::string json_of(const Value& value) {
  return JsonWriter(JsonWriter::Layout::compact).begin_array().value(value).end_array().take();
}

TEST(JsonWriter, WritesPrettyOrCompact) {
  const auto sample = [](JsonWriter::Layout layout) {
    JsonWriter json(layout);
    json.begin_object().field("name", "a").field("on", true).key("list").begin_array().value(-1).null();
    return json.end_array().end_object().take();
  };
  EXPECT_EQ(sample(JsonWriter::Layout::compact), "{\"name\":\"a\",\"on\":true,\"list\":[-1,null]}\n");
  EXPECT_EQ(sample(JsonWriter::Layout::pretty),
            "{\n  \"name\": \"a\",\n  \"on\": true,\n  \"list\": [\n    -1,\n    null\n  ]\n}\n");
}

TEST(JsonWriter, GivesALongDocumentInPieces) {
  JsonWriter json(JsonWriter::Layout::compact);
  EXPECT_EQ(json.begin_array().value(1).pending_bytes(), 2U);
  EXPECT_EQ(json.take(), "[1");
  EXPECT_EQ(json.value(2).end_array().take(), ",2]\n");
}

TEST(JsonWriter, WritesNumbersInTheFewestDigits) {
  EXPECT_EQ(json_of(0.1), "[0.1]\n");
  EXPECT_EQ(json_of(0.1 + 0.2), "[0.30000000000000004]\n");
  EXPECT_EQ(json_of(3.0), "[3.0]\n");
  EXPECT_EQ(json_of(1.76e-6), "[1.76e-06]\n");
  EXPECT_EQ(json_of(UINT64_MAX), "[18446744073709551615]\n");
  EXPECT_EQ(json_of(std::nan("")), "[null]\n");
}

TEST(JsonWriter, MakesAnyBytesValidText) {
  EXPECT_EQ(json_of("\"\n\x01 \u00b5"), "[\"\\\"\\n\\u0001 \u00b5\"]\n");
  EXPECT_EQ(json_of("a\xff \xe2\"\xc3"), "[\"a\ufffd \ufffd\\\"\ufffd\"]\n");
  EXPECT_EQ(json_of("\xed\xa0\x80"), "[\"\ufffd\ufffd\ufffd\"]\n");  // half a surrogate pair
}

}  // namespace
}  // namespace gpuvp
