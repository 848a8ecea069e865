#include "daemon/pools/reconciliation.h"

#include <utility>

namespace duet {
namespace {

constexpr int kBlocksPerMessage = 1024;

struct KeysAndBlocks {
  std::string epoch;  // Empty if there is none.
  Holdings blocks;
  OtChecks checks = OtChecks::kOn;  // What its configuration asks for.
  bool puts_off_keys = false;
};

void SendHoldings(Lane& lane, const KeysAndBlocks& held) {
  wire::Holdings page;
  page.set_epoch(held.epoch);
  page.set_allows_unchecked_ot(held.checks == OtChecks::kOff);
  page.set_puts_off_keys(held.puts_off_keys);
  page.set_more(true);
  for (const auto& [id, used] : held.blocks) {
    if (page.blocks_size() == kBlocksPerMessage) {
      lane.SendMessage(page);
      page.clear_blocks();
    }
    wire::Holdings::Block& block = *page.add_blocks();
    block.set_id(id);
    block.set_used(used);
  }
  page.set_more(false);
  lane.SendMessage(page);
}

KeysAndBlocks ReceiveHoldings(Lane& lane) {
  KeysAndBlocks held;
  wire::Holdings page;
  for (std::size_t pages = 0; pages == 0 || page.more(); ++pages) {
    if (pages == kMaxPoolBlocks / kBlocksPerMessage)
      throw PeerMisbehaved("the peer lists more than {} blocks", kMaxPoolBlocks);
    lane.ReceiveMessage(page, Lane::Waiting::kBusy);
    for (const wire::Holdings::Block& block : page.blocks()) held.blocks[block.id()] = block.used();
  }
  held.epoch = page.epoch();
  held.checks = OtChecksOnWire(page.allows_unchecked_ot());
  held.puts_off_keys = page.puts_off_keys();
  return held;
}

}  // namespace

std::optional<OtChecks> Reconcile(Pools& pools, KeyDomain domain, const Session& session, Lane& lane) {
  Keyring& keyring = pools.keyring(domain);
  if (const SharedEpoch epoch = keyring.epoch(); epoch && (epoch->own_fingerprint != session.own_fingerprint() ||
                                                           epoch->peer_fingerprint != session.peer_fingerprint())) {
    keyring.End(epoch->wire_id(), EpochEnd::kIdentity);
  }
  KeysAndBlocks ours{.checks = keyring.own_checks(), .puts_off_keys = Clock::now() < keyring.not_before()};
  const SharedEpoch epoch = keyring.epoch();
  if (epoch) {
    ours.epoch = epoch->wire_id();
    ours.blocks = pools.inventory(domain).holdings();
  }
  if (session.leads()) SendHoldings(lane, ours);
  const KeysAndBlocks theirs = ReceiveHoldings(lane);
  if (!session.leads()) SendHoldings(lane, ours);

  const OtChecks agreed = AgreeOnOtChecks(ours.checks, theirs.checks);
  const bool is_shared = epoch && ours.epoch == theirs.epoch;
  if (is_shared && epoch->keys.checks() == agreed) {
    pools.inventory(domain).Reconcile(theirs.blocks);
    return std::nullopt;
  }
  keyring.End(ours.epoch, is_shared ? EpochEnd::kCheckedOt : EpochEnd::kMismatch);
  return ours.puts_off_keys || theirs.puts_off_keys ? std::nullopt : std::optional(agreed);
}

}  // namespace duet
