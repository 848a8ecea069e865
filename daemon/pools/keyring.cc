#include "daemon/pools/keyring.h"

#include <algorithm>
#include <array>
#include <utility>

#include "daemon/telemetry/log.h"
#include "engine/base/scope_exit.h"

namespace duet {
namespace {

struct EndReason {
  std::string_view label;
  Severity severity;
  std::string_view because;
};

// In the order of EpochEnd.
constexpr auto kEndReasons = std::to_array<EndReason>({
    {"rekey", Severity::kInfo, "a caller asked for new ones"},
    {"age", Severity::kInfo, "they reached max_key_age"},
    {"peer", Severity::kInfo, "the peer ended them"},
    {"mismatch", Severity::kWarning,
     "the peer does not have the same ones: it was re-keyed or wiped, it crashed during a check, or one side's state "
     "is from an old copy"},
    {"identity", Severity::kInfo, "one side's identity key has changed"},
    {"damaged", Severity::kWarning, "their file is missing or damaged"},
    {"copied", Severity::kWarning, "the state folder was copied or restored, so items may have been used since"},
    {"removed", Severity::kInfo, "the peer was removed from the configuration"},
    {"checked-ot", Severity::kInfo, "checked_ot has changed, here or at the peer"},
    {"cheating", Severity::kWarning, "the peer failed a check under them"},
    {"unfinished-check", Severity::kWarning, "a check was left unfinished, and may have given them away"},
    {"at-risk", Severity::kWarning, "the last stop was not clean, and came while checks were running under them"},
});

// The pause before new keys doubles with each loss, until an hour passes without one.
constexpr Milliseconds kFirstKeyPause = std::chrono::seconds(1);
constexpr Milliseconds kLongestKeyPause = std::chrono::minutes(10);
constexpr std::chrono::hours kLossesForgottenAfter(1);

}  // namespace

Keyring::Keyring(Ledger& ledger, BlockInventory& inventory, UnfinishedChecks& unfinished, PoolNotifier& notifier,
                 PeerMetrics& metrics)
    : ledger_(ledger), inventory_(inventory), unfinished_(unfinished), notifier_(notifier), metrics_(metrics) {
  for (const EndReason& reason : kEndReasons)
    metrics_.EpochsEnded(reason.label);  // So that a first one shows as a rise.
  if (ledger_.IsAtRisk()) {
    // The peer may have stalled a check until this daemon was killed. A semi-honest epoch has no such checks.
    if (ledger_.domain() != KeyDomain::kSemiHonest) unfinished_.Count(Now());
    if (ledger_.DeleteEpoch()) Report(EpochEnd::kAtRisk, "their pools");
  }
  if (ledger_.IsCopied() && ledger_.DeleteEpoch()) Report(EpochEnd::kCopied, "their pools");
  if (std::optional<Epoch> stored = ledger_.ReadEpoch()) epoch_ = Watched(*std::move(stored));
  if (!epoch_ && ledger_.DeleteEpoch()) Report(EpochEnd::kDamaged, "their pools");
  inventory_.Load(epoch_ ? std::optional(epoch_->id) : std::nullopt);
}

SharedEpoch Keyring::epoch() const {
  const Lock lock(mutex_);
  return epoch_;
}

Clock::time_point Keyring::not_before() const {
  if (ledger_.domain() != KeyDomain::kSemiHonest && unfinished_.has_reached_limit()) return kNever;
  const Lock lock(mutex_);
  return not_before_;
}

OtChecks Keyring::own_checks() const {
  const Lock lock(mutex_);
  return own_checks_;
}

void Keyring::SetOwnChecks(OtChecks checks) {
  const Lock lock(mutex_);
  own_checks_ = checks;
  EndIfUnchecked();
}

void Keyring::EndIfUnchecked() {
  if (own_checks_ == OtChecks::kOff || !epoch_ || epoch_->keys.checks() == OtChecks::kOn) return;
  ledger_.PostDeleteEpoch(epoch_->id);
  EndLocked(EpochEnd::kCheckedOt);
}

void Keyring::Begin(Epoch epoch) {
  const Lock storing(storing_mutex_);
  ledger_.PutEpoch(epoch);
  const Lock lock(mutex_);
  inventory_.Reset(epoch.id);
  epoch_ = Watched(std::move(epoch));
  ledger_.PostKeysEvent("MADE", fmt::format("{} keys", KeyDomainName(ledger_.domain())));
  LogPeer(Severity::kInfo, ledger_.peer(), "made new {}{}", KeysInWords(),
          epoch_->keys.checks() == OtChecks::kOff ? ", for unchecked OTs, since both sides say checked_ot: false" : "");
  EndIfUnchecked();  // A reload may have come during the base OTs.
}

SharedEpoch Keyring::Watched(Epoch epoch) {
  epoch.monitor = std::make_shared<EpochCheckMonitor>(ledger_, unfinished_, epoch.id,
                                                      [this, id = epoch.id](const Error& cause) { Lose(id, cause); });
  epoch.generators = std::make_shared<GeneratorCache>();
  return std::make_shared<const Epoch>(std::move(epoch));
}

void Keyring::Lose(const TaskId& id, const Error& cause) {
  const bool cheated = cause.code() == Code::kCheating;
  if (cheated) {
    metrics_.cheating.Increment();
    LogPeer(Severity::kError, ledger_.peer(), "CHEATING: {}", cause.what());
  } else {
    unfinished_.Count(Now());
  }
  {
    const Lock lock(mutex_);
    if (Clock::now() > not_before_ + kLossesForgottenAfter) pause_ = {};
    pause_ = std::clamp(2 * pause_, kFirstKeyPause, kLongestKeyPause);
    not_before_ = Clock::now() + pause_;
  }
  End(AsText(id.digest), cheated ? EpochEnd::kCheating : EpochEnd::kUnfinishedCheck);
}

void Keyring::End(std::string_view id, EpochEnd reason) {
  {
    const Lock lock(mutex_);
    if (!epoch_ || epoch_->wire_id() != id) return;
    ledger_.PostDeleteEpoch(epoch_->id);
    EndLocked(reason);
  }
  notifier_.Wake();
}

void Keyring::EndDurably(EpochEnd reason) {
  const ScopeExit wake([&] { notifier_.Wake(); });
  const Lock storing(storing_mutex_);
  if (const Lock lock(mutex_); epoch_) EndLocked(reason);
  ledger_.DeleteEpoch();
}

void Keyring::TellEnded(std::string_view id) {
  wire::Control message;
  message.mutable_epoch_ended()->set_epoch(std::string(id.substr(0, sizeof(Digest))));
  notifier_.Tell(message);
}

void Keyring::EndLocked(EpochEnd reason) {
  TellEnded(std::exchange(epoch_, nullptr)->wire_id());
  Report(reason, inventory_.Reset(std::nullopt));
}

std::string Keyring::KeysInWords() const {
  return ledger_.domain() == KeyDomain::kSemiHonest ? "keys" : fmt::format("{} keys", KeyDomainName(ledger_.domain()));
}

void Keyring::Report(EpochEnd reason, const std::string& items) {
  const EndReason& text = kEndReasons.at(static_cast<std::size_t>(reason));
  metrics_.EpochsEnded(text.label).Increment();
  ledger_.PostKeysEvent("ENDED", fmt::format("{} keys, because {}", KeyDomainName(ledger_.domain()), text.because));
  LogPeer(text.severity, ledger_.peer(), "dropped the {}{}{}, because {}", KeysInWords(), items.empty() ? "" : " and ",
          items, text.because);
}

}  // namespace duet
