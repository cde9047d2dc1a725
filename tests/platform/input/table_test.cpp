#include <fmt/core.h>
#include <zlib.h>

#include "base/files.h"
#include "platform/input/node_list.h"
#include "platform/input/table_reader.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using namespace platform;

class Tables : public testing::Test {
 protected:
  std::filesystem::path file(const std::string& text) const {
    replace_file(folder_.path() / "table", text);
    return folder_.path() / "table";
  }

  std::filesystem::path gzipped(const std::string& text) const {
    gzFile packed = gzopen(file("").c_str(), "wb1");
    gzwrite(packed, text.data(), text.size());
    gzclose(packed);
    return folder_.path() / "table";
  }

  /// "LINE:A/B " for each row under the header a,b.
  static std::string rows_of(const std::filesystem::path& path) {
    UnpackedFile unpacked(path);
    TableReader table(unpacked);
    const Header header =
        table.find_header([](const Header& titles) { return titles.has("a") && titles.has("b"); }).value();
    const Column a = header.find("a");
    const Column b = header.find("b");
    std::string rows;
    while (table.next()) rows += fmt::format("{}:{}/{} ", table.row().line, table.row().text(a), table.row().text(b));
    return rows;
  }

  std::string refusal_of_nodes(const std::string& text) const {
    return message_of<InputError>([&] { read_node_list(file(text)); });
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(Tables, ReadTheSameHoweverTheyWereSaved) {
  for (const std::string text :
       {"a,b\n1,x y\n2,z\n", "a,b\r\n1,x y\r\n2,z", "a,b\r1,x y\r2,z\r\r", "\ufeffA ; B\n1 ; x y\n2;z\n;\n",
        "a\tb\t\n1\tx y\t\n2\tz\t\n", "b|a|\nx y|1|\nz|2|\n", "\"a\",\"b\"\n\"1\", \"x y\"\n\"2\",\"z\"\n  \n"}) {
    EXPECT_EQ(rows_of(file(text)), "2:1/x y 3:2/z ") << text;
    EXPECT_EQ(rows_of(gzipped(text)), "2:1/x y 3:2/z ") << text;
  }
  EXPECT_EQ(rows_of(file("sep=;\nJobs of May\n\na;b\n1;x\n")), "5:1/x ");
}

TEST_F(Tables, AQuoteCostsNoOtherRow) {
  EXPECT_EQ(rows_of(file("a,b\n1,\"x,\"\"y\"\"\r\nz\"\n2,w\n")), "2:1/x,\"y\"\r\nz 4:2/w ");
  EXPECT_EQ(rows_of(file("a,b\n1,\"x\n2,\"y\" z\n")), "2:1/\"x 3:2/\"y\" z ");
  EXPECT_EQ(rows_of(file("a|b\n1|\"x\n2|y\"\n")), "2:1/\"x 3:2/y\" ");
}

TEST_F(Tables, NoRowIsCutWhereTheBufferEnds) {
  const std::string cell(997, 'x');
  std::string text = "a,b\r\n";
  std::string expected;
  for (int line = 2; line < 4500; ++line) {
    text += fmt::format("{},\"{}\"\r\n", line, cell);
    expected += fmt::format("{0}:{0}/{1} ", line, cell);
  }
  EXPECT_TRUE(rows_of(gzipped(text)) == expected);
}

TEST_F(Tables, ALongLineIsRefusedAlsoWhenItIsPacked) {
  EXPECT_EQ(message_of<InputError>([&] { rows_of(gzipped("a,b\n1,2\n" + std::string(3 << 20, 'x'))); }),
            "line 3 is longer than the limit of 256 KiB");
}

TEST(Numbers, AreReadOnlyWhereTheyMeanOneThing) {
  const Column column{0, "n"};
  const auto number = [&](std::string_view text, char mark) { return Row{{text}, 1, mark}.number(column, 0, 1e9); };
  EXPECT_EQ(number("6.609", '.'), 6.609);
  EXPECT_EQ(number("6,609", ','), 6.609);
  EXPECT_EQ(number("0.125", ','), 0.125);
  EXPECT_EQ(number("6.4E+04", '.'), 64000);
  EXPECT_EQ(Row{{"12.0"}}.count(column, 99), 12U);
  EXPECT_EQ((Row{{"1,5 GiB"}, 1, ','}.size(column)), 1536_MiB);
  EXPECT_TRUE(contains(message_of<InputError>([&] { number("64,000", '.'); }), "n: \"64,000\" could be a fraction or"));
  EXPECT_TRUE(contains(message_of<InputError>([&] { number("64.000", ','); }), "thousands"));
  EXPECT_TRUE(contains(message_of<InputError>([&] { Row{{"64.000"}}.count(column, 99); }), "thousands"));
  for (const char* text : {"NaN", "inf", "#REF!", "1 234", "1,234,567", "", "-1", "1e99"}) {
    EXPECT_THROW(number(text, '.'), InputError) << text;
  }
}

TEST_F(Tables, ReadsOpenbsNodeList) {
  const NodeList list =
      read_node_list(file("sn,cpu_milli,memory_mib,gpu,model\nn0,64000,262144,2,P100\nn1,32000,1024,0,nan\n"));
  ASSERT_EQ(list.nodes.size(), 2U);
  EXPECT_EQ(list.nodes[0].milli_cpus, 64000U);
  EXPECT_EQ(list.nodes[0].memory, 256_GiB);
  EXPECT_EQ(list.nodes[0].gpus, 2U);
  EXPECT_EQ(list.nodes[0].gpu_type, "P100");
  EXPECT_EQ(list.nodes[1].gpu_type, "");
}

TEST_F(Tables, ReadsOurNodeList) {
  const NodeList list = read_node_list(
      file("# version: 1\nname,count,cores,memory,gpus,gpu_type,sharng\ngpu,2,64,512GiB,4,a100,mig\nlogin,,8,,,,\n"));
  ASSERT_EQ(list.nodes.size(), 3U);
  EXPECT_EQ(list.nodes[1].name, "gpu-1");
  EXPECT_EQ(list.nodes[1].memory, 512_GiB);
  EXPECT_EQ(list.nodes[2].name, "login");
  EXPECT_FALSE(list.nodes[2].memory);
  EXPECT_EQ(list.notices,
            std::vector<std::string>{"ignoring the unknown column \"sharng\". Did you mean \"sharing\"?"});
}

TEST_F(Tables, ABadNodeListIsRefusedWithItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"name,cores\na,4\nb,many\n", "table: line 3: cores: \"many\" is not a number"},
      {"name,cores\na,4\na,8\n", "line 3: the node \"a\" is also on line 2"},
      {"name,cores,gpus\na,4\n", "line 2: it has 2 cells, and the table has 3 columns"},
      {"name,cores,memory\na,4,512\n", "line 2: memory: \"512\" has no unit"},
      {"name,cores\na,4\nTotal,4\n", "line 3: it is a row of totals"},
      {"cores,count\n4,100000\n4,1\n", "line 3: a cluster has at most 100000 nodes"},
      {"name,cores\n", "it lists no node"},
      {"# version: 2\nhost,sockets\n", "this gpuvp reads version 1, and the file says \"2\""},
      {"hello\n", "it is not a node list"},
      {"", "it is empty"},
      {"PK\x03\x04", "Save the sheet as CSV"},
      {"\xff\xfen", "iconv -f UTF-16"}};
  for (const auto& [text, cause] : cases) EXPECT_TRUE(contains(refusal_of_nodes(text), cause));
}

}  // namespace
}  // namespace gpuvp::tests
