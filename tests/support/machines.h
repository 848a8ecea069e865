// Two simulated machines under real code. A program that links machines.cc has its writes, syncs and sends pass through
// here: each is a step at which a fault can strike, and what was never synced is remembered so that it can be lost.
// Their files have no inodes or times, so a disk that is written again from an image is like a snapshot that was rolled
// back: the daemon cannot tell it from the original.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "daemon/system/files.h"
#include "tests/support/circuits.h"

namespace duet {

enum class Fault : std::uint8_t {
  kKill,                 // The process dies, and its writes stay.
  kPowerLoss,            // Unsynced writes may be lost too.
  kPowerLossOnBoth,      // The other side cannot make up for what this one forgot.
  kPowerLossAndRestore,  // Nor here, where it comes back from an old copy of its state.
  kCutLink,
  kCutConnection,  // Only the one that was last written to.
  kFullDisk,
  kStallLink,  // What the side sends on its connections vanishes, as when a firewall forgets them.
  kStallConnection,
};

// Files' contents by path within a state folder.
using DiskImage = std::map<Path, std::string>;
DiskImage ReadImage(const Path& folder);
void WriteImage(const DiskImage& image, const Path& folder);

// One may exist at a time. Side 1 listens on `port`.
class Machines {
 public:
  struct Strike {
    Fault fault;
    std::size_t side;
    std::uint64_t step;  // Among that side's.
  };

  Machines(const std::array<Path, 2>& folders, std::uint16_t port, const Strike& strike);
  Machines(const Machines&) = delete;
  ~Machines();

  // For showing that a test notices what a missing sync does.
  void IgnoreSyncs() { syncs_work_ = false; }

  // Sets another strike, whose step counts from now, and only among sends.
  void StrikeAgain(const Strike& strike);
  bool struck() const;
  std::uint64_t steps(std::size_t side) const;
  // A dead side's code runs on until it is destroyed, but nothing that it does is seen.
  bool IsDead(std::size_t side) const;
  // With the side's code destroyed: leaves its folder as the fault did, or as `replacement` has it.
  void Revive(std::size_t side, const std::optional<DiskImage>& replacement);
  void FreeTheDisks();

  // For the system calls. Each returns 0 to go ahead, an errno value, or kVanishes.
  static constexpr int kVanishes = -1;
  int OnWrite(int descriptor);
  int OnSync(int descriptor);
  int OnSend(int descriptor);
  void OnRename(const Path& from, const Path& to);
  std::recursive_mutex& mutex() const { return mutex_; }

 private:
  struct Machine {
    Path folder;
    std::uint64_t steps = 0;
    bool disk_full = false;
    std::optional<DiskImage> corpse;
    DiskImage synced;
    std::map<Path, std::set<Path>> synced_names;  // By folder.
    DiskImage renamed;                            // What these will hold once their folders are synced.
    int last_socket = -1;

    void TakeAsSynced();
    DiskImage AfterPowerLoss(Dice& dice) const;
  };

  std::optional<std::pair<std::size_t, Path>> FileOf(int descriptor) const;
  std::optional<std::pair<std::size_t, Path>> FileAt(const std::string& path) const;
  std::optional<std::size_t> SideOfSocket(int descriptor) const;
  void Step(std::size_t side);
  void Kill(std::size_t side, bool loses_power);
  std::set<int> SocketsOf(std::size_t side) const;
  void Cut(std::size_t side, const std::set<int>& sockets) const;
  void Stall(const std::set<int>& sockets);

  mutable std::recursive_mutex mutex_;
  std::array<Machine, 2> machines_;
  const std::uint16_t port_;
  Strike strike_;
  Dice dice_;
  bool struck_ = false;
  bool counts_only_sends_ = false;
  std::set<ino_t> stalled_;
  bool syncs_work_ = true;
};

}  // namespace duet
