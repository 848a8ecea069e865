// A job's answers, bytes and tweaks do not depend on how many lanes its shards get.
#include <gmock/gmock.h>

#include <map>
#include <mutex>

#include "engine/backends/additive/additive.h"
#include "engine/backends/gmw/gmw.h"
#include "engine/backends/yao/yao.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

// One side's lanes.
class LanesInMemory final : public ShardLanes {
 public:
  std::span<Channel* const> Agree() override { return lanes; }
  void Run(std::size_t count, const std::function<void(std::size_t)>& shard) override {
    own->Flush();
    most_used = std::max(most_used, count);
    AllAtOnce(count, [&](std::size_t index) {
      shard(index);
      lanes[index]->Flush();
    });
  }

  Channel* own = nullptr;
  std::vector<Channel*> lanes;
  std::size_t most_used = 0;
};

// Gives the job's channel to the lanes, and runs the protocol.
class OnLanes final : public Backend {
 public:
  OnLanes(const Backend& inner, std::size_t lanes) : inner_(inner) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const auto& ends = pairs_.emplace_back(MakeMemoryChannels());
      for (const std::size_t side : {0, 1}) sides_.at(side).lanes.push_back(ends.at(side).get());
    }
  }

  std::string_view name() const override { return inner_.name(); }
  Security security() const override { return inner_.security(); }
  std::span<const PlanTarget> targets() const override { return inner_.targets(); }
  Cost Price(const Plan& plan, Party party) const override { return inner_.Price(plan, party); }
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override {
    LanesInMemory& lanes = sides_.at(IndexOf(context.party));
    lanes.own = &context.peer;
    Context with_lanes = context;
    with_lanes.shard_lanes = &lanes;
    return inner_.Run(plan, inputs, with_lanes);
  }

  std::size_t most_used() const { return sides_[0].most_used; }
  std::uint64_t TakeBytesSent(std::size_t side) const {
    std::uint64_t bytes = 0;
    for (Channel* lane : sides_.at(side).lanes) bytes += lane->TakeTraffic().bytes_sent;
    return bytes;
  }

 private:
  const Backend& inner_;
  std::vector<std::array<std::unique_ptr<Channel>, 2>> pairs_;
  mutable std::array<LanesInMemory, 2> sides_;
};

// Returns the most shards that ran at once.
std::size_t ExpectRightAtItsPrice(const Backend& protocol, const std::string& body, std::uint64_t rows,
                                  std::size_t lanes) {
  SCOPED_TRACE(fmt::format("{} on {} lanes: {}", protocol.name(), lanes, body));
  const Computation computation = GraphAt(*ProgramOf(body), {rows});
  Dice dice(rows + lanes);
  Values inputs;
  for (const InputPort& port : computation.signature.inputs)
    inputs.emplace_back(RandomColumn(dice, port.type.width, true, rows));
  const Plan plan = PlanUnder(protocol.name(), computation);
  const OnLanes on_lanes(protocol, lanes);
  ProtocolRun run;
  run.source = OtSource::kFerret;
  run.Run(on_lanes, plan, inputs);
  const Values right = Evaluate(computation, inputs);
  for (std::size_t i = 0; i < right.size(); ++i)
    EXPECT_TRUE(std::ranges::equal(run.sides[0].outputs[i].value().bytes(), right[i].value().bytes()))
        << "output " << i;
  for (const std::size_t side : {0, 1}) {
    EXPECT_EQ(run.sides.at(side).online.size() + on_lanes.TakeBytesSent(side),
              protocol.Price(plan, static_cast<Party>(side)).sent);
    EXPECT_TRUE(std::ranges::is_sorted(run.sides.at(side).progress));
  }
  return on_lanes.most_used();
}

TEST(Shards, OfGmwGiveTheSameOutputsAndBytesOnAnyNumberOfLanes) {
  const std::string body = "input a.x: u64[n]; input b.y: u64[n]; output r = (a.x ^ b.y) & (a.x ^ b.y >> 1) to a";
  for (const std::size_t lanes : {0, 1, 2, 3, 8})
    EXPECT_EQ(ExpectRightAtItsPrice(Gmw(), body, 40'000 + 63 * lanes, lanes), lanes > 1 ? lanes : 0);
}

TEST(Shards, OfWideAndsTakePadsOfTheirOwn) {
  const std::string body =
      "input a.x: u128[n]; input b.y: u128[n]; let z = a.x ^ b.y; output r = select(z & 1 == 1, z, 0) to a";
  for (const std::size_t lanes : {2, 5})
    EXPECT_EQ(ExpectRightAtItsPrice(Gmw(WideAndsByOts::kAlways), body, 20'481, lanes), lanes);
}

TEST(Shards, OfRingsAddToTheSameSumsAndRows) {
  for (const std::string type : {"u24", "u64"}) {
    const std::string body = fmt::format(
        "input a.x: {0}[n]; input b.y: {0}[n]; let p = wrap((a.x + b.y) * (a.x - b.y))\n"
        "output total = wrap(sum(p)) to a; output running = wrap(cumsum(p)) to a",
        type);
    for (const std::size_t lanes : {2, 3}) EXPECT_EQ(ExpectRightAtItsPrice(Additive(), body, 40'001, lanes), lanes);
  }
}

struct TableNumbers {
  std::mutex mutex;
  std::multimap<std::uint64_t, std::uint64_t> runs;  // The first table's, and how many.
};

TableNumbers& Garbled() {
  static TableNumbers numbers;
  return numbers;
}

void GarbleAndNote(GateKind kind, const GateRun& run, const TableRun& tables, const Block& offset) {
  kHalfGates.garble(kind, run, tables, offset);
  const std::lock_guard lock(Garbled().mutex);
  Garbled().runs.emplace(tables.first, run.count << run.row_bits);
}

constexpr std::string_view kGarbledProducts =
    "input a.x: u16[n]; input b.y: u16[n]; let p = wrap(a.x * b.y); output r = p to a";

TEST(Shards, OfGarbledCircuitsUseEachTweakOnce) {
  Scheme noting = kHalfGates;
  noting.garble = GarbleAndNote;
  for (const std::size_t lanes : {1, 2, 3}) {
    Garbled().runs.clear();
    EXPECT_EQ(
        ExpectRightAtItsPrice(Yao(noting), fmt::format("{}; output s = sort(p) to a", kGarbledProducts), 4'200, lanes),
        lanes > 1 ? lanes : 0);
    std::uint64_t next = 0;
    for (const auto& [first, count] : Garbled().runs) ASSERT_EQ(first, std::exchange(next, next + count));
  }
}

TEST(Shards, GarbleUnderTheOtherSchemesToo) {
  for (const Scheme* scheme : {&kGrr3, &kPrfSs})
    EXPECT_EQ(ExpectRightAtItsPrice(Yao(*scheme), std::string(kGarbledProducts), 2'100, 2), 2);
}

}  // namespace
}  // namespace duet
