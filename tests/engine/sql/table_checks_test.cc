// The graph of a covert or malicious job, on tables that only an altered daemon would give.
#include <gmock/gmock.h>

#include "engine/ir/interpreter.h"
#include "engine/values/marks.h"
#include "tests/support/queries.h"

namespace duet {
namespace {

class AlteredTable : public testing::Test {
 protected:
  // Of the view, once `number` has been written over the first row of b's input whose name has that part.
  Mark MarkWith(std::string_view part, const mpz_class& number) {
    Values inputs = inputs_;
    const std::vector<InputPort>& ports = query_.signature().inputs;
    std::size_t index = 0;
    while (!inputs.at(index) || ports[index].owner != Party::k1 || !IsNamed(ports[index], part)) ++index;
    const MutableBytes row = inputs[index]->bytes().first(inputs[index]->stride());
    std::ranges::fill(row, 0);
    const mpz_class bits = BitsOfValue(number, ports[index].type.width);
    mpz_export(row.data(), nullptr, -1, 1, 0, 0, bits.get_mpz_t());
    const Computation graph = GraphFor(query_, {2, 2}, true);
    const std::optional<MarkOnOutput> marked = FirstMarked(graph.signature, Evaluate(graph, inputs));
    return marked ? marked->mark : Mark::kNone;
  }

  static bool IsNamed(const InputPort& port, std::string_view part) {
    return part == "spelling" ? port.part == InputPort::Part::kDerived : port.name.ends_with(part);
  }

  static mpz_class Spelled(unsigned first, unsigned second, unsigned third) {
    return (((mpz_class(first) << kBitsPerCharacter) + second) << kBitsPerCharacter) + third;
  }

  const Program query_ = QueryFrom(R"(
      SET duet.max_result_rows = 1;
      CREATE TABLE a.t (id integer NOT NULL);
      CREATE TABLE b.u (id integer PRIMARY KEY, word varchar(3) NOT NULL, digit numeric(1, 0) NOT NULL, day date NOT NULL);
      CREATE VIEW v AS SELECT t.id, max(word) AS word, sum(digit), max(day) FROM a.t JOIN b.u USING (id) GROUP BY t.id;
      GRANT SELECT ON v TO a;)");
  Values inputs_ = InputsFrom(query_,
                              {{"t.id", {"1", "2"}},
                               {"u.id", {"7", "2"}},
                               {"u.word", {"ab", "c"}},
                               {"u.digit", {"1", "2"}},
                               {"u.day", {"2024-01-01", "2024-01-02"}}},
                              true);
};

TEST_F(AlteredTable, ANumberOrADateMustLieInItsType) {
  for (const int digit : {-9, 9}) EXPECT_EQ(MarkWith("digit", digit), Mark::kNone);
  for (const int digit : {-10, 10}) EXPECT_EQ(MarkWith("digit", digit), Mark::kRepeatedKey);
  EXPECT_EQ(MarkWith("day", -719'162), Mark::kNone);
  EXPECT_EQ(MarkWith("day", -4'000'000), Mark::kRepeatedKey);
}

TEST_F(AlteredTable, ATextMustBeCodePointsWithNoGap) {
  for (const mpz_class& text : {Spelled('a', 0, 0), Spelled(0x10ffff, 0xd7ff, 0xe000)})
    EXPECT_EQ(MarkWith("spelling", text), Mark::kNone);
  for (const mpz_class& text : {Spelled('a', 0, 'x'), Spelled(0, 'a', 0), Spelled(0, 0, 'a'), Spelled(0x110000, 0, 0),
                                Spelled('a', 0xd800, 0), Spelled('a', 'b', 0xdfff)})
    EXPECT_EQ(MarkWith("spelling", text), Mark::kRepeatedKey);
}

TEST_F(AlteredTable, AKeyMustNotRepeat) { EXPECT_EQ(MarkWith("id", 2), Mark::kRepeatedKey); }

TEST_F(AlteredTable, ABrokenTableHidesThatABoundWasPassed) {
  EXPECT_EQ(MarkWith("id", 1), Mark::kResultBound);
  inputs_ = InputsFrom(query_,
                       {{"t.id", {"7", "2"}},
                        {"u.id", {"7", "2"}},
                        {"u.word", {"ab", "c"}},
                        {"u.digit", {"1", "2"}},
                        {"u.day", {"2024-01-01", "2024-01-02"}}},
                       true);
  EXPECT_EQ(MarkWith("digit", 9), Mark::kResultBound);
  EXPECT_EQ(MarkWith("digit", 10), Mark::kRepeatedKey);
}

}  // namespace
}  // namespace duet
