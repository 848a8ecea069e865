#include "daemon/pools/reconciliation.h"

#include <utility>

namespace duet {
namespace {

constexpr int kBlocksPerMessage = 1024;

struct Inventory {
  std::string epoch;  // Empty if there is none.
  Holdings blocks;
  OtChecks checks = OtChecks::kOn;  // What its configuration asks for.
  bool puts_off_keys = false;
};

void SendInventory(Lane& lane, const Inventory& inventory) {
  wire::Holdings page;
  page.set_epoch(inventory.epoch);
  page.set_allows_unchecked_ot(inventory.checks == OtChecks::kOff);
  page.set_puts_off_keys(inventory.puts_off_keys);
  page.set_more(true);
  for (const auto& [id, used] : inventory.blocks) {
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

Inventory ReceiveInventory(Lane& lane) {
  Inventory inventory;
  wire::Holdings page;
  for (std::size_t pages = 0; pages == 0 || page.more(); ++pages) {
    if (pages == kMaxPoolBlocks / kBlocksPerMessage)
      throw PeerMisbehaved("the peer lists more than {} blocks", kMaxPoolBlocks);
    lane.ReceiveMessage(page, Lane::Waiting::kBusy);
    for (const wire::Holdings::Block& block : page.blocks()) inventory.blocks[block.id()] = block.used();
  }
  inventory.epoch = page.epoch();
  inventory.checks = OtChecksOnWire(page.allows_unchecked_ot());
  inventory.puts_off_keys = page.puts_off_keys();
  return inventory;
}

}  // namespace

std::optional<OtChecks> Reconcile(Pools& pools, KeyDomain domain, const Session& session, Lane& lane) {
  Keyring& keyring = pools.keyring(domain);
  if (const SharedEpoch epoch = keyring.epoch(); epoch && (epoch->own_fingerprint != session.own_fingerprint() ||
                                                           epoch->peer_fingerprint != session.peer_fingerprint())) {
    keyring.End(epoch->wire_id(), EpochEnd::kIdentity);
  }
  Inventory ours{.checks = keyring.own_checks(), .puts_off_keys = Clock::now() < keyring.not_before()};
  const SharedEpoch epoch = keyring.epoch();
  if (epoch) {
    ours.epoch = epoch->wire_id();
    ours.blocks = pools.stock(domain).holdings();
  }
  if (session.leads()) SendInventory(lane, ours);
  const Inventory theirs = ReceiveInventory(lane);
  if (!session.leads()) SendInventory(lane, ours);

  const OtChecks agreed = AgreeOnOtChecks(ours.checks, theirs.checks);
  const bool is_shared = epoch && ours.epoch == theirs.epoch;
  if (is_shared && epoch->keys.checks() == agreed) {
    pools.stock(domain).Reconcile(theirs.blocks);
    return std::nullopt;
  }
  keyring.End(ours.epoch, is_shared ? EpochEnd::kCheckedOt : EpochEnd::kMismatch);
  return ours.puts_off_keys || theirs.puts_off_keys ? std::nullopt : std::optional(agreed);
}

}  // namespace duet
