// Two processes on one of Duet's TLS lanes over loopback: raw bytes, and correlated OTs from each source. It prints one
// JSON object of rates per second and bytes for each OT. The arguments name those to run, or there are none for all.

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <vector>

#include "daemon/system/memory.h"
#include "daemon/system/socket.h"
#include "engine/base/errors.h"
#include "engine/correlations/ots.h"
#include "tests/support/link_end.h"
#include "tests/support/two_parties.h"

namespace duet {
namespace {

constexpr std::size_t kTilesPerBlock = 1 << 10;
constexpr std::size_t kBlocks = 1024;

struct Form {
  std::string_view name;
  OtSource source;
  OtChecks checks;
  FerretSize size = FerretSize::kSmall;
};

constexpr auto kForms = std::to_array<Form>({
    {"alsz", OtSource::kAlsz, OtChecks::kOff},
    {"softspoken", OtSource::kSoftSpoken, OtChecks::kOff},
    {"ferret", OtSource::kFerret, OtChecks::kOff},
    {"ferret-medium", OtSource::kFerret, OtChecks::kOff, FerretSize::kMedium},
    {"ferret-large", OtSource::kFerret, OtChecks::kOff, FerretSize::kLarge},
    {"alsz-malicious", OtSource::kAlsz, OtChecks::kOn},
    {"softspoken-malicious", OtSource::kSoftSpoken, OtChecks::kOn},
    {"ferret-malicious", OtSource::kFerret, OtChecks::kOn},
});

// Seconds from when both sides are ready until both have done `step` for every block.
double Time(Lane& lane, const std::function<void()>& step) {
  const auto meet = [&] {
    lane.SendEnd();
    lane.ReceiveEnd();
  };
  meet();
  lane.TakeTraffic();
  const Clock::time_point start = Clock::now();
  for (std::size_t block = 0; block < kBlocks; ++block) step();
  meet();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double BytesPerSecond(Lane& lane, bool leads) {
  constexpr std::size_t kPieces = 32;
  std::vector<std::uint8_t> piece(64 * kKiB);
  return static_cast<double>(kBlocks * kPieces * piece.size()) / Time(lane, [&] {
           for (std::size_t i = 0; i < kPieces; ++i) leads ? lane.Receive(piece) : lane.Send(piece);
         });
}

// The leader receives. Ferret runs both ways, and both directions' OTs count. One OT of each piece is kept, and checked
// after the clock has stopped.
std::string Measure(Lane& lane, bool leads, const Form& form) {
  const TaskId id{Hasher("bench").Add(lane.id()).Add(form.name).Finish()};
  const DomainKeys keys(KeyDomain::kSemiHonest, lane, id, leads, OneByOne, form.checks);
  RecordingGuard guard;
  const TaskKeys task_keys{keys, leads, guard};
  StreamIds streams(id);
  const OtTask task{lane, task_keys, streams, {.ot = form.source, .ferret = form.size}};
  const bool is_both_ways = form.source == OtSource::kFerret;
  const std::size_t sent_tiles = is_both_ways || !leads ? kTilesPerBlock : 0;
  SecretArray<Block> choices(is_both_ways || leads ? kTilesPerBlock : 0);
  std::vector<std::array<Block, 2>> sent;
  std::vector<std::array<Block, 2>> received;  // With the choice.
  const double seconds = Time(lane, [&] {
    MakeOts(
        task, sent_tiles, choices,
        [&](const OtRows& piece) { sent.push_back({piece.rows[0], piece.rows[0] ^ piece.delta}); },
        [&](const OtRows& piece) { received.push_back({piece.rows[0], choices[piece.first]}); });
  });
  const Traffic traffic = lane.TakeTraffic();
  std::vector<std::array<Block, 2>> pairs(received.size());
  lane.Exchange(AsBytes(sent), AsMutableBytes(pairs));
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (received[i][0] != pairs[i].at(BitOf(received[i][1], 0))) throw InternalError("an OT is wrong");
  }
  const double ots = (is_both_ways ? 2.0 : 1.0) * kBlocks * kTilesPerBlock * kBlockBits;
  return fmt::format(R"("{0}": {1:.0f}, "{0}_bytes": {2:.4f})", form.name, ots / seconds,
                     static_cast<double>(traffic.bytes_sent + traffic.bytes_received) / ots);
}

void RunSide(Lane& lane, bool leads, const std::vector<std::string_view>& names) {
  const auto is_wanted = [&](std::string_view name) { return names.empty() || std::ranges::count(names, name) > 0; };
  std::vector<std::string> members;
  if (is_wanted("tls")) members.push_back(fmt::format(R"("tls_bytes": {:.0f})", BytesPerSecond(lane, leads)));
  for (const Form& form : kForms) {
    if (is_wanted(form.name)) members.push_back(Measure(lane, leads, form));
  }
  if (leads) fmt::print("{{{}}}\n", fmt::join(members, ", "));
}

int RunBothSides(const std::vector<std::string_view>& names) {
  KeepFreedPages();
  SetLogLevel("error");
  Descriptor socket = Listen({"127.0.0.1", 0});
  const Address address{"127.0.0.1", PortOf(socket)};
  const std::array identities = {Identity::Generate(), Identity::Generate()};
  const pid_t child = fork();
  if (child < 0) throw SystemError("cannot fork");
  if (child == 0) {
    LinkEnd end(identities[1], {"peer", address, {identities[0].fingerprint()}}, {});
    const std::shared_ptr<Lane> lane = end.AwaitSession()->OpenLane(0);
    RunSide(*lane, false, names);
    lane->SendEnd();
    end.AwaitGoodbye();
    return 0;
  }
  {
    LinkEnd end(identities[0], {"peer", std::nullopt, {identities[1].fingerprint()}}, {}, std::move(socket));
    const std::shared_ptr<Lane> lane = end.AwaitSession()->OpenLane(0);
    RunSide(*lane, true, names);
    lane->ReceiveEnd();
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0 ? 0 : 1;
}

}  // namespace
}  // namespace duet

int main(int argc, char** argv) {
  try {
    return duet::RunBothSides({argv + 1, argv + argc});
  } catch (const std::exception& exception) {
    static_cast<void>(std::fprintf(stderr, "link_bench: %s\n", exception.what()));
    return 1;
  }
}
