#include "tests/support/errors.h"

#include "tests/support/programs.h"
#include "tests/support/property.h"

namespace duet {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

// The body starts on line 3.
std::string WithInputs(const std::string& body) {
  return "input a.x: u8; input b.y: u16[n]; input public.k: u8; input public.t: u8[m]\n" + body +
         "\noutput last = a.x to a";
}

std::string RunError(const std::string& body) {
  return ErrorOf([&] { Evaluated(WithInputs(body), {{"x", "1"}, {"y", "[1,2]"}, {"k", "200"}, {"t", "[200,100]"}}); });
}

std::string Repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(LanguageErrors, ShowThePlaceTheLineAndTheCalls) {
  EXPECT_EQ(
      RunError("fn f(p, q) {\n\treturn p + q }\nlet z = f(a.x, b.y)"),
      "BAD_INPUT: p.duet:4:11: '+' needs values of one type, and these are u8 and u16; convert them with 'as u16'\n"
      " 4 |  return p + q }\n"
      "   |           ^\n"
      " in the call of f on line 5");
}

TEST(LanguageErrors, ThatHoldForAllInputsAreFoundWithoutThem) {
  const Cases cases = {
      {"let z = x", "3:9: nothing called 'x' is declared before here; an input is written with its owner, as a.x"},
      {"let total = 1; let z = totel", "did you mean 'total'?"},
      {"let z = summ(b.y)", "did you mean 'sum'?"},
      {"if a.x > 1 { }", "3:8: the condition must be public, and this is secret; choose between values with select"},
      {"if b.y > 1 { }", "must be a single value"},
      {"for i in 0..a.x { }", "a loop's bound must be public"},
      {"require a.x > 1, \"no\"", "must be public"},
      {"var v = b.y; v[a.x] = 1", "the index must be public, and this is secret; to assign"},
      {"let z = a.x + 256", "256 does not fit u8, which holds 0 to 255"},
      {"let z = a.x + -1", "-1 does not fit u8"},
      {"var z = 0", "a var needs a type"},
      {"output z = n to a", "an output needs a type"},
      {"let z = 1; z = 2", "is a constant"},
      {"let z = 1; let z = 2", "already declared, on line 3"},
      {"var z: u8 = 0; fn f() { return z }", "cannot use the var 'z'"},
      {"fn f(p) { return f(p) }", "cannot call itself"},
      {"fn f(p) { if true { return p }; return p }", "only at the very end"},
      {"fn f(p) { return p, p }; let z = f(1)", "has 2 results"},
      {"if true { output z = a.x to a }", "belongs at the top level"},
      {"if true { let z = 1 }; let w = z", "nothing called 'z'"},
      {"if false { let z = a.x + b.y }", "values of one type"},
      {"output z = a.x to c", "expected a, b or shares"},
      {"output z = a.x", "expected 'to'"},
      {"input a.f: decimal", "i64 format decimal(2)"},
      {"let z = b.y > 2026-03-01", "the days since 1970, which are 20513"},
      {"let z = b.y > 31/12/2026", "a public input with format date"},
      {"input a.f: date", "i32 format date"},
      {"input a.f: f64 format decimal(2)", "f64 takes no format"},
      {"input a.f: u8 format caseless", "a format of text"},
      {"input a.f: text format hex", "only format of text"},
      {"input shares.f: f32", "not of f32"},
      {"input a.f: f64; let z = a.f % 2", "needs integers"},
      {"input a.f: f64; let z = a.f & a.f", "no remainder, shifts or operations on bits"},
      {"input a.f: f64; let z = b.y[a.f]", "an index needs integers"},
      {"input a.f: f64; let z = bit(a.f, 1)", "needs integers"},
      {"input a.f: f64; let z = a.f + a.x", "with 'as f64'"},
      {"input a.f: f64; let z = a.f as fp", "does not convert to fp"},
      {"input a.f: f32; let z = a.f * 1e39", "1e39 is out of range"},
      {"input a.f: f32[n]; let z = lookup(a.f, a.f)", "a float is no key"},
      {"let z = sqrt(a.x)", "sqrt is for floats"},
      {"input a.s: text; output z = a.s to a", "text cannot be output"},
      {"input a.s: text; let z = a.s as u128", "converts to no other type"},
      {"input a.s: text; let z = a.x as text", "does not convert to text"},
      {"input a.s: text; let z = a.s < \"b\"", "text has only == and !="},
      {"input a.s: text; let z = a.s ^ a.s", "text has only == and !="},
      {"input a.s: text; let z = a.s == 7", "in double quotes"},
      {"input a.s: text; let z = a.s == a.x", "mixes text with u8"},
      {"input a.s: text; input b.s: text format caseless; let z = a.s == b.s", "mixes caseless text with plain"},
      {"input a.s: text[n]; let z = sort(a.s)", "text has no order"},
      {"let z = a.x == \"7\"", "u8 is needed here, and this is a string"},
      {"let z = lookup(a.x, b.y)", "lookup needs values of one type"},
      {"let z = lookup(1, b.y, b.y)", "lookup has 2 results"},
      {"let z, w = lookup(1, [1, 2], [3, 4])", "a column needs a type"},
      {"if shuffle(public.t)[0] > 1 { }", "must be public"},
      {"let z = a.x < a.x as i8", "with 'as i16'"},
      {"output z: u8 = a.x to a", "write VALUE as TYPE"},
      {"output z = a.x to a and b", "to a, b"},
      {"for i in 0..=n { }", "leaves out its end"},
      {"input a.f: u65537", "is not a type"},
      {"input a.f: bool format hex", "takes no format"},
      {"let z = sort(a.x)", "sort needs an array"},
      {"let z = a.x > 1 && true", "write 'and'"},
      {"let z = a.x and true", "needs bool"},
      {"let z = 1 < a.x < 3", "do not chain"},
      {"let z = a.x * 15e-1", "write it without an exponent"},
      {"let z = a.x << a.x as i8", "amount is unsigned"},
      {"let z = sum(b.y > 1)", "use count"},
      {"let z = sum(a.x)", "needs an array"},
      {"let z = select(a.x, 1, 2)", "needs bool"},
      {"let z = a.x as bool", "compare it"},
      {"let z = 1 / 0", "divides by zero"},
      {"let z = (1 + 2", "3:9: this bracket is never closed"},
      {"let z = 1 +", "the line ends"},
      {"import f from \"absent.txt\"", "not sent with the program"},
      {"# \xe2\x80\xae", "invisible character"},
  };
  for (const auto& [body, message] : cases) {
    const std::string text = WithInputs(body);
    EXPECT_THAT(ErrorOf([&] { ProgramOf(text); }), IsError("BAD_INPUT", message)) << body;
  }
}

TEST(LanguageErrors, ThatDependOnLengthsOrPublicInputsAreFoundWithThem) {
  const Cases cases = {
      {"let z = b.y[n]", "index 2 is out of range: the array has 2 rows"},
      {"let z = b.y[1:3]", "slice 1:3 is out of range"},
      {"let z = b.y + concat(b.y, b.y)", "2 and 4 rows"},
      {"let z = min(b.y[0:0])", "this array is empty"},
      {"let z = a.x + n * 128", "256 does not fit u8"},
      {"var v = b.y; v[0:1] = b.y", "1 rows are needed"},
      {"let z = iota(public.k + 100)", "a length, by way of line 3, comes from arithmetic whose result does not fit"},
      {"let s = sum(public.t)\nfor i in 0..s { }", "4:13: a loop's bound, by way of line 3, comes from arithmetic"},
      {"require public.k * 2 > 0, \"no\"", "does not fit"},
      {"if public.k * 2 > 0 { }", "write wrap(...)"},
      {"let z = b.y[public.k / (public.k - 200)]", "comes from a division by zero"},
      {"var p = public.k; p = a.x; if p > 0 { }", "must be public"},
  };
  for (const auto& [body, message] : cases) {
    ProgramOf(WithInputs(body));
    EXPECT_THAT(RunError(body), IsError("BAD_INPUT", message)) << body;
  }
  EXPECT_THAT(RunError("require n >= 3, \"too few\""),
              IsError("REFUSED", "3:1: the program refuses this job: too few"));
}

TEST(LanguageErrors, ComeTogetherUnlessOneFollowsFromAnother) {
  const std::string error =
      ErrorOf([] { ProgramOf(WithInputs("let p = a.x + true\nlet q = p + true\nlet r = not a.x")); });
  EXPECT_THAT(error, testing::AllOf(testing::HasSubstr("p.duet:3:"), testing::HasSubstr("p.duet:5:")));
  EXPECT_THAT(error, testing::Not(testing::HasSubstr("p.duet:4:")));
}

TEST(LanguageErrors, NameEachLimit) {
  std::string doubling = "fn f0(p) { return p + 1 }\n";
  std::string chain = doubling;
  for (int i = 1; i < 60; ++i) doubling += fmt::format("fn f{0}(p) {{ return f{1}(p) + f{1}(p) }}\n", i, i - 1);
  for (int i = 1; i < 2000; ++i) chain += fmt::format("fn f{}(p) {{ return f{}(p) }}\n", i, i - 1);
  const Cases cases = {
      {"let z = " + Repeated("(", 100'000) + "1" + Repeated(")", 100'000), "nested more deeply than the limit of 64"},
      {"let z = " + Repeated("-", 100'000) + "1", "limit of 64"},
      {Repeated("if true {", 50'000), "limit of 64"},
      {"let z = 1" + Repeated(" + 1", 100'000), "deeper than the limit of 1000"},
      {chain + "let z = f1999(1)", "nested past the limit of 1000"},
      {Repeated("# a comment\n", 100'000), "larger than the limit of 1 MiB"},
      {doubling + "let z = f59(1)", "steps"},
      {"for i in 0..1 << 100 { }", "steps"},
      {"for i in 0..10000 { for j in 0..10000 { } }", "steps"},
      {"var z = a.x; for i in 0..30000 { z = z + z + z + z + z + z + z + z + z + z }", "operations"},
      {"var v = b.y; for i in 0..100 { v = concat(v, reverse(v)) }", "limit of"},
      {"let z = fill(1 << 31, a.x)", "a length is from 0 to 1073741824"},
      {"output z = fill(1 << 30, a.x) to a", "the outputs would take"},
      {"let z = 1 << 1000000", "limit of 131072 bits"},
      {"let z = a.x as i8 as i65536 / b.y as i16 as i65536", "gates for each row"},
      {"var z = a.x as i8 as i900 ^ b.y[0] as i900; for i in 0..99 { z = z / (z + i) }; output z to a",
       "the job's circuits would have more"},
  };
  for (const auto& [body, message] : cases)
    EXPECT_THAT(RunError(body), IsError("BAD_INPUT", message)) << body.substr(0, 80);
}

TEST(LanguageErrors, AreAllThatAMangledProgramCauses) {
  const std::vector<std::string_view> words = Split(
      "fn f ( p , q ) { var z : u16 [ n ] = q ; for i in 0 .. n { z [ i ] = z [ n - 1 - i ] * p as u16 } ; return z , "
      "- 1 } ; "
      "let s , e = f ( a.x , b.y ) ; if public.k > m and not false { require any ( public.t == 100 ) , \"no\" } else { "
      "} ; "
      "var w = concat ( s [ 0 : 1 ] , fill ( m , 7 ) , [ 1 , 2 ] ) ; w [ 1 : 3 ] = reverse ( s ) >> bit ( a.x , 0 ) as "
      "u1 ; "
      "output o = select ( iota ( len ( w ) ) == argmin ( w ) , w [ a.x ] , max ( w ) / edit_distance ( w , s ) as u16 "
      ") to a , b",
      ' ');
  ASSERT_EQ(RunError(fmt::to_string(fmt::join(words, " "))), "no error");
  ForManySeeds([&](Dice& dice) {
    for (int round = 0; round < 20; ++round) {
      std::vector<std::string_view> mangled = words;
      for (auto changes = 1 + Roll(dice, 2); changes > 0; --changes)
        mangled[Roll(dice, words.size())] = Roll(dice, 5) == 0 ? "" : words[Roll(dice, words.size())];
      const std::string error = RunError(fmt::to_string(fmt::join(mangled, " ")));
      RC_ASSERT(error == "no error" || error.find(": p.duet:") != std::string::npos);
    }
  });
}

}  // namespace
}  // namespace duet
