#include "base/csv_text.h"

#include <gtest/gtest.h>

namespace gpuvp::tests {
namespace {

TEST(CsvText, QuotesOnlyWhatWouldSplit) {
  EXPECT_EQ(csv_text("größe 1"), "größe 1");
  EXPECT_EQ(csv_text("a,b"), "\"a,b\"");
  EXPECT_EQ(csv_text("a;=b"), "\"a;=b\"");
  EXPECT_EQ(csv_text("say \"hi\"\n"), "\"say \"\"hi\"\"\n\"");
}

TEST(CsvText, KeepsFormulasAsTextAndNumbersAsNumbers) {
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text(" @SUM(A1)"), "' @SUM(A1)");
  EXPECT_EQ(csv_text("-2+3"), "'-2+3");
  EXPECT_EQ(csv_text("-nan(A1)"), "'-nan(A1)");
  EXPECT_EQ(csv_text("-2.5"), "-2.5");
}

}  // namespace
}  // namespace gpuvp::tests
