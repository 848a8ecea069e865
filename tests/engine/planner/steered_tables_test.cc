// scan_runs, combine_by_key, compact and repeat: against plain models, under each protocol, and what they cost.
#include <bit>
#include <functional>

#include "tests/support/errors.h"
#include "tests/support/property.h"
#include "tests/support/table_jobs.h"

namespace duet {
namespace {

constexpr std::array kSteeredOps = {Op::kScanRuns, Op::kCombineByKey, Op::kCompact, Op::kRepeat};

mpz_class CombinedPlainly(Combination combination, Type type, const mpz_class& earlier, const mpz_class& later) {
  if (combination == Combination::kSum) return Wrapped(earlier + later, type);
  if (combination == Combination::kFirst) return earlier;
  return combination == Combination::kLeast ? std::min(earlier, later) : std::max(earlier, later);
}

// One operation on drawn columns, with what a plain model gives.
class SteeredCase {
 public:
  SteeredCase(Dice& dice, Op op, std::size_t rows, Owner owner) : dice_(dice), op_(op), rows_(rows) {
    const Type type = DrawSteering();
    const NodeId first = Array(owner, type, steering_);
    for (std::size_t count = Roll(dice, 4); columns_.size() < count + (type == kBool ? 1 : 0);) AddColumn();
    wanted_ = op == Op::kCompact ? std::min<std::size_t>(rows, SomeRows(dice)) : SomeRows(dice);
    std::vector<NodeId> values;
    values.reserve(columns_.size());
    for (const CombinedColumn& column : columns_) values.push_back(column.column);
    Graph& graph = job.graph();
    results = op == Op::kScanRuns       ? graph.ScanRuns(first, columns_)
              : op == Op::kCombineByKey ? graph.CombineByKey(first, columns_)
              : op == Op::kCompact      ? graph.Compact(first, values, wanted_)
                                        : graph.Repeat(first, values, wanted_);
    const std::size_t leading = op == Op::kCompact || op == Op::kRepeat ? 1 : 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const bool is_column = i >= leading && i - leading < values.size();
      const Owner most = graph[first].owner | (is_column ? graph[values[i - leading]].owner : Owner::kPublic);
      EXPECT_EQ(graph[results[i]].owner | most, most);
    }
    leading == 0 ? ExpectCombined() : op == Op::kCompact ? ExpectCompacted() : ExpectRepeated();
  }

  static std::size_t SomeRows(Dice& dice) {
    if (Roll(dice, 3) == 0) return Roll(dice, 70);
    return (std::size_t{1} << Roll(dice, 8)) + Roll(dice, 3) - 1;
  }

  TableJob job;
  std::vector<NodeId> results;
  std::vector<Numbers> expected;

 private:
  Type DrawSteering() {
    const std::uint64_t density = std::array{0, 1, 8, 15, 16}.at(Roll(dice_, 5));
    const std::uint32_t width = std::array{3, 20, 64, 150}.at(Roll(dice_, 4));
    const Type type = op_ == Op::kScanRuns || op_ == Op::kCompact ? kBool : Unsigned(width);
    for (std::size_t row = 0; row < rows_; ++row) {
      mpz_class value = Roll(dice_, 16) < density ? 1 : 0;
      if (op_ == Op::kCombineByKey) value = mpz_class(Roll(dice_, 1 + density * density)) << (width - 3) % 61 * 5;
      if (op_ == Op::kRepeat)
        value *= Roll(dice_, 40) == 0 ? mpz_class(1) << (width - 1) : mpz_class(1 + Roll(dice_, 4));
      steering_.push_back(Wrapped(value, type));
    }
    return type;
  }

  // It may be a view: reversed, or in two parts with different owners.
  NodeId Array(Owner owner, Type type, const Numbers& numbers) {
    const std::uint32_t form = Roll(dice_, 4);
    if (form == 0) return job.graph().Reverse(job.Given(owner, type, {numbers.rbegin(), numbers.rend()}));
    if (form > 1 || owner != Owner::kJoint) return job.Given(owner, type, numbers);
    const auto middle = numbers.begin() + Roll(dice_, numbers.size() + 1);
    const NodeId first = job.Given(kEveryOwner.at(Roll(dice_, 4)), type, {numbers.begin(), middle});
    return job.graph().Concat(first, job.Given(kEveryOwner.at(Roll(dice_, 4)), type, {middle, numbers.end()}));
  }

  void AddColumn() {
    constexpr std::array kTypes = {kBool,      Unsigned(1),   Signed(7),   Unsigned(20), Signed(64),
                                   Signed(65), Unsigned(128), Signed(145), Signed(200),  kText};
    const Type type = kTypes.at(Roll(dice_, kTypes.size()));
    // Some columns are known to have fewer bits than their type.
    const bool is_narrow = type.is_integer() && type.width > 7 && Roll(dice_, 2) == 0;
    const Type given = !is_narrow ? type : std::array{kBool, Unsigned(6), Type{type.kind, 9}}.at(Roll(dice_, 3));
    Numbers& numbers = numbers_.emplace_back(DrawnNumbers(dice_, given, rows_, given.width));
    Graph& graph = job.graph();
    NodeId column = graph.Cast(Array(kEveryOwner.at(Roll(dice_, 4)), given, numbers), type);
    if (Roll(dice_, 8) == 0) {
      numbers.assign(rows_, 1);
      column = graph.Fill(rows_, graph.Constant(type, 1));
    }
    columns_.push_back({column, type.is_text() ? Combination::kFirst : static_cast<Combination>(Roll(dice_, 4))});
  }

  void ExpectCombined() {
    for (const auto& [column, combination] : columns_) {
      const Type type = job.graph()[column].type;
      Numbers& values = expected.emplace_back(numbers_[expected.size()]);
      std::map<mpz_class, mpz_class> by_key;
      for (std::size_t row = 0; row < rows_; ++row) {
        if (op_ == Op::kScanRuns && row > 0 && steering_[row] == 0)
          values[row] = CombinedPlainly(combination, type, values[row - 1], values[row]);
        const auto [found, is_new] = by_key.try_emplace(steering_[row], values[row]);
        if (!is_new) found->second = CombinedPlainly(combination, type, found->second, values[row]);
      }
      for (std::size_t row = 0; op_ == Op::kCombineByKey && row < rows_; ++row) values[row] = by_key[steering_[row]];
    }
  }

  void ExpectCompacted() {
    numbers_.insert(numbers_.begin(), steering_);
    for (const Numbers& column : numbers_) {
      Numbers& kept = expected.emplace_back();
      for (std::size_t row = 0; row < rows_; ++row) {
        if (steering_[row] == 1) kept.push_back(column[row]);
      }
      kept.resize(wanted_);
    }
    expected.push_back({std::cmp_greater(std::ranges::count(steering_, 1), wanted_) ? 1 : 0});
  }

  void ExpectRepeated() {
    expected.resize(1 + numbers_.size());
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t copy = 0; copy < steering_[row] && expected[0].size() < wanted_; ++copy) {
        expected[0].emplace_back(copy);
        for (std::size_t i = 0; i < numbers_.size(); ++i) expected[1 + i].push_back(numbers_[i][row]);
      }
    }
    for (std::size_t i = 1; i < expected.size(); ++i)
      expected[i].resize(wanted_, expected[i].empty() ? mpz_class(0) : expected[i].back());
    while (expected[0].size() < wanted_) {
      const mpz_class next = expected[0].empty() ? mpz_class(0) : expected[0].back() + 1;
      expected[0].push_back(BitsOfValue(next, job.graph()[results[0]].bits));
    }
  }

  Dice& dice_;
  const Op op_;
  const std::size_t rows_;
  std::size_t wanted_ = 0;
  Numbers steering_;
  std::vector<CombinedColumn> columns_;
  std::vector<Numbers> numbers_;
};

std::vector<Numbers> WithVerdict(const Plan& plan, std::vector<Numbers> outputs) {
  if (plan.computation->has_verdict) outputs.push_back({1});
  return outputs;
}

// By the interpreter, and by the gates of the plans for a trusted peer and for one that may cheat.
bool GivesInTheClear(const Computation& computation, const Values& inputs, const std::vector<Numbers>& expected) {
  const Plan bound = BoundPlanOf(computation);
  const std::array found = {NumbersOfOutputs(Evaluate(computation, inputs)) == expected,
                            NumbersOfOutputs(RunInClear(PlanOf(computation), inputs)) == expected,
                            NumbersOfOutputs(RunInClear(bound, inputs)) == WithVerdict(bound, expected)};
  EXPECT_EQ(found, (std::array{true, true, true}));
  return found == std::array{true, true, true};
}

class SteeredTables : public testing::TestWithParam<Op> {};
INSTANTIATE_TEST_SUITE_P(Each, SteeredTables, testing::ValuesIn(kSteeredOps),
                         [](const auto& op) { return std::string(InfoOf(op.param).name); });

TEST_P(SteeredTables, AgreeWithAPlainModel) {
  ForManySeeds([](Dice& dice) {
    const std::size_t rows = SteeredCase::SomeRows(dice);
    const SteeredCase each(dice, GetParam(), rows, kEveryOwner.at(Roll(dice, 4)));
    RC_ASSERT(GivesInTheClear(each.job.With(each.results), each.job.inputs(), each.expected));
  });
}

TEST_P(SteeredTables, AgreeAroundTheSizesOfBatches) {
  Dice dice(2);
  for (const std::size_t rows : {511, 512, 513, 1025}) {
    for (const Owner owner : {Owner::kParty1, Owner::kJoint}) {
      const SteeredCase each(dice, GetParam(), rows, owner);
      EXPECT_TRUE(GivesInTheClear(each.job.With(each.results), each.job.inputs(), each.expected)) << rows;
    }
  }
}

TEST_P(SteeredTables, RunUnderEveryProtocol) {
  Dice dice(3);
  for (const std::string_view protocol : {"gmw", "additive", "yao", "cut-and-choose", "authenticated"}) {
    for (const PlanTarget target : BackendNamed(protocol).targets()) {
      for (const Owner owner : kEveryOwner) {
        const bool is_bound = target.kind == PlanTarget::Kind::kBound;
        const SteeredCase each(dice, GetParam(), 5 + Roll(dice, is_bound ? 8 : 70), owner);
        const Plan plan = PlanAs(target, each.job.With(each.results));
        std::vector<Numbers> outputs = NumbersOfOutputs(OutputsOfRun(protocol, plan, each.job.inputs()));
        outputs.resize(each.expected.size());
        EXPECT_TRUE(outputs == each.expected) << protocol << " " << static_cast<int>(owner);
      }
    }
  }
}

TEST(SteeredTablesOfFloats, EveryPlanRoundsAsTheInterpreterDoes) {
  Dice dice(4);
  for (const Owner steering : kEveryOwner) {
    for (const Owner owner : {Owner::kParty0, Owner::kJoint}) {
      Numbers keys;
      Numbers starts;
      std::array<Numbers, 2> values;  // Whole numbers, whose sums are exact, and thirds.
      std::array<double, 3> totals{};
      Numbers running;
      for (double run = 0; keys.size() < 37;) {
        const double value = Roll(dice, 1000);
        totals.at(keys.emplace_back(Roll(dice, 3)).get_ui()) += value;
        run = value + (starts.emplace_back(Roll(dice, 5) == 0) == 1 ? 0 : run);
        running.emplace_back(std::bit_cast<std::uint64_t>(run));
        for (const std::size_t i : {0, 1}) values.at(i).emplace_back(std::bit_cast<std::uint64_t>(value / (1 + 2 * i)));
      }
      TableJob job;
      const std::vector<CombinedColumn> columns = {{job.Given(owner, kF64, values[0]), Combination::kSum},
                                                   {job.Given(owner, kF64, values[1]), Combination::kFirst},
                                                   {job.Given(owner, kF64, values[1]), Combination::kSum}};
      std::vector<NodeId> results = job.graph().ScanRuns(job.Given(steering, kBool, starts), columns);
      std::ranges::copy(job.graph().CombineByKey(job.Given(steering, Unsigned(9), keys), columns),
                        std::back_inserter(results));
      const Computation computation = job.With(results);
      const std::vector<Numbers> outputs = NumbersOfOutputs(Evaluate(computation, job.inputs()));
      EXPECT_TRUE(outputs[0] == running);
      for (std::size_t row = 0; row < keys.size(); ++row) {
        EXPECT_TRUE(outputs[3][row] == std::bit_cast<std::uint64_t>(totals.at(keys[row].get_ui())));
        EXPECT_TRUE(outputs[4][row] == values[1][std::ranges::find(keys, keys[row]) - keys.begin()]);
      }
      EXPECT_TRUE(GivesInTheClear(computation, job.inputs(), outputs));
    }
  }
}

TEST(SteeredTablesRefuse, OperandsThatDoNotFit) {
  TableJob job;
  Graph& graph = job.graph();
  const NodeId flags = job.Declared(Owner::kParty0, kBool, 5);
  const NodeId longer = job.Declared(Owner::kParty0, Signed(8), 6);
  const NodeId texts = job.Declared(Owner::kParty0, kText, 5);
  EXPECT_THAT(ErrorOf([&] { graph.Compact(flags, {longer}, 2); }), IsError("INTERNAL", "one length"));
  EXPECT_THAT(ErrorOf([&] { graph.Compact(flags, {}, 6); }), IsError("INTERNAL", "more rows"));
  EXPECT_THAT(ErrorOf([&] { graph.Repeat(longer, {}, 2); }), IsError("INTERNAL", "wrong type"));
  EXPECT_THAT(ErrorOf([&] { graph.ScanRuns(flags, {{texts, Combination::kLeast}}); }), IsError("INTERNAL", "text"));
  EXPECT_THROW(graph.Repeat(flags, {}, kMaxTableRows + 1), TooLarge);
}

}  // namespace
}  // namespace duet
