#include "daemon/config/yaml_tree.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

TEST(Yaml, RefusesWhatIsInvalidWithItsLine) {
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const std::string unclosed = "line 2: this is not valid YAML: a quote on this line is not closed";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a: 1\nb: \"x\nc: 2\n", unclosed},
      {"a: 1\nb: 'x\nc: 2\n", unclosed},
      {"a: 1\nb: \"x", unclosed},
      {"a: 1\nb: \"x\nc: \"2\"\n", unclosed},
      {"a: 1\nb: 'x\nc: 2 # the peers'\n", unclosed},
      {"a:\n  b: 'x\n  c: 2 # the peers'\n", unclosed},
      {"a:\n  b: [\"x,\n  c: y\"]\n", unclosed},
      {"a: 1\nb: \"x\n---\nc: 2\n", unclosed},
      {"a: 1\nb: \"C:\\state\"\n", "line 2: this is not valid YAML: found unknown escape"},
      {"a: 1\nb: [x\nc: 2\nd: 3\n", "line 2: this is not valid YAML"},
      {"a: 1\nb: {x: 1\n\n", "line 2: this is not valid YAML"},
      {"a: 1\nb: \"x\" y\n", "line 2: this is not valid YAML"},
      {"a: 1\nb\nc: 2\n", "line 2: this is not valid YAML: could not find expected ':'"},
      {"a:\n    b: 1\n  c: 2\n", "line 3: this is not valid YAML"},
      {"a: 1\nb: c: d\n", "line 2: this is not valid YAML"},
      {"a: 1\nb: *c\n", "line 2: this is not valid YAML: no anchor &c"},
      {"a: &a [*a]\n", "line 1: this is not valid YAML: no anchor &a"},
      {"a: 1\n# caf\xe9 au lait\n", "line 2: this is not valid YAML: invalid trailing UTF-8 octet"},
      {std::string("a: 1\n\0\0\0", 8), "line 2: this is not valid YAML: control characters"},
      {"a: \"x\\0y\"\n", "line 1: a value holds a zero byte"},
      {"a: 1\n---\nb: 2\n", "line 3: the file must be one YAML document"},
      {"a: 1\n...\nb: 2\n", "line 3: this is not valid YAML"},
      {"a: 1\nb: !env HOME\n", "line 2: the tag '!env' has no meaning"},
      {"a: 1\n[b]: 2\n", "line 2: a key must be a single word"},
      {aliases, "the aliases stand for more than the limit of 64"},
  };
  for (const auto& bad : cases)
    EXPECT_THAT(ErrorOf([&] { ParseYaml(bad.first); }), IsError("BAD_INPUT", bad.second)) << bad.first;
}

TEST(Yaml, ReadsAValueHoweverItIsWritten) {
  for (const char* text :
       {"a: x y", "---\na: 'x y'\n...\n", "a: \"x\n  y\"\n", "a: >-\n  x\n  y\n", "{\"a\": \"x y\"}", "a:\tx y\t# z\n",
        "b: 1\n\t\n\t# z\na: x y\n", "b: &b x y\na: *b\n---\n", "%YAML 1.2\n---\na: !!str x y\n"}) {
    const YamlNode root = ParseYaml(text);
    ASSERT_NE(root.Find("a"), nullptr) << text;
    EXPECT_EQ(root.Find("a")->value.text, "x y") << text;
  }
  EXPECT_EQ(ParseYaml("null").shape, YamlNode::Shape::kNull);
  EXPECT_EQ(ParseYaml("'null'").shape, YamlNode::Shape::kScalar);
}

}  // namespace
}  // namespace duet
