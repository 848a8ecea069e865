// An input is the text of a SQL file.
#include "engine/base/text.h"
#include "engine/frontend/sql/binder.h"
#include "engine/relational/normalise.h"
#include "tests/fuzz/fuzzer.h"

namespace duet {
namespace {

constexpr std::string_view kSqlWordCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_.";

// What a value may grow into. `@` is that value, `$` another one nearby, `?` a number and `#` a type.
constexpr std::string_view kSqlGrowths =
    "(@ + $);(@ * ?);(@ / $);(? % @);(-@);(NOT @);(@ = $);(@ < ?);(@ OR $);@::#;'?'::#;NULL;'?';?.5;$;$;(@ IS NULL);"
    "(@ IS DISTINCT FROM $);(@ IS NOT TRUE);(@ IN (?, $));(@ BETWEEN $ AND $);((@, $) > ($, @));(@ || $);(@ LIKE '?%');"
    "coalesce(@, $);nullif(@, $);least(@, $);CASE WHEN $ IS NULL THEN @ END;CASE @ WHEN $ THEN ? ELSE $ END;round(@, "
    "?);"
    "abs(@);lower(@);substring(@ FROM ? FOR ?);extract(year FROM @);date_trunc('week', @);(@ + interval '?' month);"
    "(@ * interval '? hours');count(DISTINCT @);sum(@);avg(@);max(@) FILTER (WHERE $ = $);"
    "percentile_disc(0.?) WITHIN GROUP (ORDER BY @);min(@) OVER (PARTITION BY $);lag(@, ?, $) OVER (ORDER BY $);"
    "rank() OVER (ORDER BY @);(SELECT @);(SELECT @ FROM b.u z ORDER BY $ LIMIT ?);(SELECT max(z.y) FROM b.u z WHERE "
    "z.k = @);"
    "(@ IN (SELECT $ FROM a.t z));(@ > ALL (SELECT z.y FROM b.u z WHERE z.k <> $));EXISTS (SELECT WHERE @ = $);"
    "(SELECT @ UNION SELECT $);(SELECT @ EXCEPT ALL SELECT $);(VALUES (@), ($));(WITH c AS (SELECT @) TABLE c)";
constexpr std::string_view kSqlTypes =
    "boolean;smallint;integer;bigint;numeric;numeric(5, 2);real;float8;date;timestamp;timestamptz;interval;uuid;text;"
    "char(3);varchar(2)";
// The words of one group can take each other's places.
constexpr auto kSqlAlternatives = std::to_array<std::string_view>(
    {"LEFT;RIGHT;FULL;INNER", "UNION;INTERSECT;EXCEPT", "AND;OR", "ALL;DISTINCT;ANY", "WHERE;HAVING;GROUP BY;ORDER BY",
     "SELECT;SELECT DISTINCT", "LIMIT;OFFSET", "IN;NOT IN", "EXISTS;NOT EXISTS", "DESC;ASC NULLS FIRST"});

// The seeds have their keywords in capitals, and their tables' aliases in one letter.
std::vector<Extent> ColumnsIn(std::string_view text) {
  std::vector<Extent> words = RunsOf(text, kSqlWordCharacters);
  std::erase_if(words, [&](Extent word) {
    return word.size < 3 || text[word.first + 1] != '.' || text[word.first] == 'a' || text[word.first] == 'b';
  });
  return words;
}

void GrowValue(std::string& text, Dice& dice) {
  const std::vector<Extent> columns = ColumnsIn(text);
  if (columns.empty()) return;
  const std::size_t chosen = Roll(dice, columns.size());
  std::string grown;
  const std::string_view growth = OneOf(dice, Split(kSqlGrowths, ';'));
  for (const char c : growth) {
    const Extent word = columns[c == '@' ? chosen : (chosen + columns.size() + Roll(dice, 3) - 1) % columns.size()];
    grown += c == '@' || c == '$' ? text.substr(word.first, word.size)
             : c == '?'           ? std::to_string(EdgyNumber(dice))
             : c == '#'           ? std::string(OneOf(dice, Split(kSqlTypes, ';')))
                                  : std::string(1, c);
  }
  text.replace(columns[chosen].first, columns[chosen].size, grown);
}

void SwapWord(std::string& text, std::string_view characters, std::string_view group, Dice& dice) {
  const std::vector<std::string_view> choices = Split(group, ';');
  std::vector<Extent> words = RunsOf(text, characters);
  std::erase_if(words,
                [&](Extent word) { return std::ranges::count(choices, text.substr(word.first, word.size)) == 0; });
  if (words.empty()) return;
  const Extent word = OneOf(dice, words);
  text.replace(word.first, word.size, OneOf(dice, choices));
}

class SqlFuzzer final : public Fuzzer {
 public:
  // The file has the tables, and then a query in each paragraph.
  SqlFuzzer() {
    std::string rest = SeedFiles("tests/fuzz/seeds", ".sql").at(0) + "\n";
    const auto take = [&] {
      const std::size_t end = rest.find("\n\n");
      return std::exchange(rest, rest.substr(end + 2)).substr(0, end);
    };
    for (const std::string tables = take(); !rest.empty();) {
      seeds_.push_back(fmt::format("{}\nCREATE VIEW v AS\n{}\nGRANT SELECT ON v TO a, b;\n", tables, take()));
      Passes({}, [&] { BindSql({"q.sql", seeds_.back()}); });
    }
  }

  const std::vector<std::string>& seeds() const override { return seeds_; }

  void Mutate(std::string& input, Dice& dice) const override {
    switch (Roll(dice, 10)) {
      case 0:
        return MutateBytes(input, dice);
      case 1:
        return MutateLines(input, seeds_, dice);
      case 2:
        return SwapWord(input, kSqlWordCharacters, kSqlTypes, dice);
      case 3:
      case 4:
        return SwapWord(input, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", OneOf(dice, kSqlAlternatives), dice);
      default:
        return GrowValue(input, dice);
    }
  }

  bool Run(const std::string& input) override {
    BoundSql bound;
    if (!Passes({Code::kBadInput}, [&] { bound = BindSql({"q.sql", input}); })) return false;
    ++tally()["bound"];
    for (const relational::View& view : bound.query.views) {
      Require(view.relation->outer.empty(), "a view reads no column from outside");
      for (const relational::ViewColumn& column : view.columns)
        Require(ReadsOnly(column.value, view.relation->columns), "a view has the columns that it shows");
    }
    // It verifies its result, which has whatever the binder left out of place.
    if (Passes({Code::kBadInput}, [&] { Normalised(bound.query); })) ++tally()["normalised"];
    const SourceText commented{"q.sql", "-- A comment.\n\n" + DecodeText(input) + "\n;"};
    return Passes({}, [&] { Require(BindSql(commented).digest == bound.digest, "a comment keeps the digest"); });
  }

 private:
  std::vector<std::string> seeds_;
};

}  // namespace

std::unique_ptr<Fuzzer> MakeSqlFuzzer() { return std::make_unique<SqlFuzzer>(); }

}  // namespace duet
