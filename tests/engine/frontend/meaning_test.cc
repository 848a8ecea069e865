// The rules that random programs seldom meet.
#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

std::string ValueOf(const std::string& expression) {
  return Evaluated("input a.x: u8; input b.v: i8[n]; input public.k: u8\noutput r = " + expression + " to a",
                   {{"x", "200"}, {"v", "[-1,2,3]"}, {"k", "2"}});
}

TEST(Language, ExactIntegersStayExactUntilTheyMeetAType) {
  EXPECT_EQ(ValueOf("((1 << 100) / (1 << 98) - 300 + 297) as u1"), "1");
  EXPECT_EQ(ValueOf("(-7 / 2) as i8"), "-3");
  EXPECT_EQ(ValueOf("(-7 % 2) as i8"), "-1");
  EXPECT_EQ(ValueOf("a.x + n * 100 / 6"), "250");
  EXPECT_EQ(ValueOf("select(a.x > 7, 300, 0) as u16"), "300");
  EXPECT_EQ(ValueOf("b.v * [1, -2, n]"), "[-1,-4,9]");
  EXPECT_EQ(ValueOf("[10, 20, 300][public.k] as u9"), "300");
  EXPECT_EQ(ValueOf("1_000 > 999"), "true");
  EXPECT_EQ(Evaluated("fn twice(x) { return 2 * x }; let big = twice(1 << 70); output r = (big >> 69) as u3 to a"),
            "4");
}

TEST(Language, OperatorsBindInTheManualsOrder) {
  EXPECT_EQ(ValueOf("-b.v[0] as u8 * 3 + 1 << 1 & 14 ^ 1 | 16"), "25");
  EXPECT_EQ(ValueOf("not a.x & 1 == 1 and true or false"), "true");
  EXPECT_EQ(ValueOf("a.x - 50 - 25"), "125");
}

TEST(Language, ASecretIndexOutOfRangeGivesZero) {
  EXPECT_EQ(ValueOf("b.v[a.x - 198]"), "3");
  EXPECT_EQ(ValueOf("b.v[a.x]"), "0");
  EXPECT_EQ(ValueOf("b.v[b.v[0]]"), "0");
  EXPECT_EQ(ValueOf("b.v[0:0][a.x]"), "0");
}

TEST(Language, AnIndexAndAnIfMayWrapIfTheySaySo) {
  EXPECT_EQ(ValueOf("b.v[wrap(public.k + 255)]"), "2");
  EXPECT_EQ(Evaluated("input public.t: u8[2]; var v: u8 = 0; if wrap(sum(public.t)) < 50 { v = 1 }; output v to a",
                      {{"t", "[200,100]"}}),
            "1");
}

TEST(Language, ArraysAreValues) {
  EXPECT_EQ(Evaluated(R"(
    input a.x: u8[n]
    var v = a.x
    let before = v
    v[1:n] = v[0:n - 1]
    v[0] = v[n - 1] + 10
    output v to a
    output before to b)",
                      {{"x", "[1,2,3]"}}),
            "[12,1,2] [1,2,3]");
}

TEST(Language, AVarIsAsPublicAsItsValueAndABranchNotTakenMayBeOutOfRange) {
  EXPECT_EQ(Evaluated(R"(
    input a.x: u8[n]; input public.t: u8[m]
    var steps = a.x[0]
    steps = sum(public.t)
    var total: u8 = 0
    for i in 0..steps {
      if i < n { total = total + a.x[i] } else if i == n { total = total * 2 }
      else { total = total + 1 }
    }
    for i in 5..2 { total = a.x[99] }
    output total to a)",
                      {{"x", "[1,2]"}, {"t", "[3,2]"}}),
            "8");
}

TEST(Language, FunctionsAreSpecialisedAndNamesAreScoped) {
  EXPECT_EQ(Evaluated(R"(
    input a.if: u8; input b.2nd: i16
    let sum = 3
    fn max(x, y) { var z = x; for i in 0..sum { let sum = y; z = z + sum }; return z, -z }
    let p, q = max(a.if, 1)
    let r, s = max(b.2nd, b.2nd)
    output both = [p as i16, wrap(q) as i16, r, s] to a)",
                      {{"if", "1"}, {"2nd", "-2"}}),
            "[4,252,-8,8]");
}

TEST(Language, AnImportRunsRowByRow) {
  const Texts imports = {{"c.txt", "2 4\n2 1 1\n2 1 1\n2 1 0 1 2 XOR\n2 1 0 1 3 AND\n"}};
  EXPECT_EQ(
      Evaluated("import half from \"c.txt\"; input a.x: u1[n]; let s, c = half(a.x, 1); output s to a; output c to a",
                {{"x", "[0,1]"}}, imports),
      "[1,0] [0,1]");
}

TEST(Language, TheDigestCoversMeaningAndNotLayout) {
  const auto digest = [](const std::string& body, const std::string& gate = "AND") {
    const std::string circuit = "1 3\n2 1 1\n1 1\n2 1 0 1 2 " + gate;
    return ProgramOf(body, {{"c.txt", circuit}, {"d.txt", "# same\n" + circuit}})->digest();
  };
  const std::string body = "import f from \"c.txt\"\ninput a.x: u1\noutput r = f(a.x, 1) to a";
  EXPECT_EQ(digest(body), "43fa48de990a9aeb6e59d541616e0e78f5e918895d444cff69c968f36a730b75");
  EXPECT_EQ(digest("\r\n\timport f from \"d.txt\" # why\r\n\r\ninput a.x:u1; output r = f(a.x,\n 0x1) to a\n"),
            digest(body));
  const std::set digests = {digest(body), digest(body, "XOR"), digest(body + ", b"), digest(body + " format hex"),
                            digest(body + "\nrequire true, \"why\"")};
  EXPECT_EQ(digests.size(), 5U);
}

TEST(Language, ASourceIsStoredWholeAndANewerOneIsRefused) {
  const ProgramSource source{"p.duet", std::string("a\n\0b", 4), {{"", "1\n"}, {"x\ny", ""}}};
  const std::string stored = source.Encode();
  EXPECT_EQ(ProgramSource::Decode(stored)->imports, source.imports);
  EXPECT_EQ(ProgramSource::Decode(stored)->text, source.text);
  EXPECT_FALSE(ProgramSource::Decode("1 3\n").has_value());
  EXPECT_THAT(ErrorOf([&] { ProgramSource::Decode(stored.substr(0, 29)); }), IsError("SYSTEM", "damaged"));
  EXPECT_THAT(ErrorOf([] { ProgramSource::Decode(std::string_view("\0duet program 2\n", 16)); }),
              IsError("SYSTEM", "newer"));
}

}  // namespace
}  // namespace duet
