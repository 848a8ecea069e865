// The commands of `duet`, with their options as they were typed. Each throws to fail.
#pragma once

#include <string>
#include <vector>

#include "daemon/csv/options.h"
#include "engine/base/errors.h"

namespace duet {

struct Globals {
  std::string config;
  bool json = false;
  // For a daemon that is reached over TCP, and not through its configuration.
  std::string server;
  std::string certificate;
  std::string key;
  std::string authority;
};

// For the commands that read or change the daemon's files.
inline const std::string& LocalConfigFile(const Globals& globals) {
  if (!globals.server.empty()) throw BadInput("this command works on the daemon's own machine, with no --server");
  return globals.config;
}

// A failure after which the peer may know its outputs.
class JobFailure : public Error {
 public:
  JobFailure(const Error& error, bool peer_may_have_output)
      : Error(error), peer_may_have_output_(peer_may_have_output) {}
  bool peer_may_have_output() const { return peer_may_have_output_; }

 private:
  bool peer_may_have_output_;
};

struct ProgramOptions {
  std::string file;
  std::vector<std::string> inputs;
  std::vector<std::string> input_files;
  std::vector<std::string> tables;
  std::vector<std::string> as_written;
  std::vector<std::string> nulls;
  CsvOptions csv;
  std::vector<std::string> lengths;
  std::string owners;
  std::string reveal_to;
  bool msb_first = false;
};

struct InspectOptions {
  std::string ot = "auto";
  bool graph = false;
  bool plan = false;
  bool circuits = false;
};

struct MethodOptions {
  std::string security;
  std::string protocol;
  std::string garbling;
};

struct RunOptions {
  std::string peer;
  std::string job;
  std::string party;
  MethodOptions method;
  std::string timeout;
  std::string deadline;
  std::string max_rows;
  std::string context;
  bool needs_offer = false;
};

struct ServeOptions {
  std::vector<std::string> free_inputs;
  std::vector<std::string> max_lengths;
  std::string max_jobs;
  bool unlimited = false;
};

struct InitOptions {
  std::string folder;
  std::string name;
  std::string listen = "0.0.0.0:7451";
  std::string metrics = "127.0.0.1:9451";
  bool system = false;
};

struct PeerOptions {
  std::string name;
  std::vector<std::string> fingerprints;
  std::string address;
};

struct JobsOptions {
  std::string job;
  std::string peer;
  std::size_t limit = 100;
};

struct OffersOptions {
  std::string offer;
  std::string peer;
};

struct AuditOptions {
  std::string peer;
  std::string client;
  std::string event;
  std::string job;
  std::string since;
  std::string older_than;
  std::uint64_t after = 0;
  std::size_t limit = 100;
  std::string format;
};

struct PoolsOptions {
  std::string peer;
  std::string kind;
  std::string count;
  std::string timeout;
  bool watch = false;
};

void InitCommand(const Globals& globals, const InitOptions& options);
void AddPeerCommand(const Globals& globals, const PeerOptions& options);
void PeerAddressCommand(const Globals& globals, const PeerOptions& options);
void PinPeerCommand(const Globals& globals, const PeerOptions& options);
void SandboxCommand(const Globals& globals, const std::string& folder);
void BackupCommand(const Globals& globals, const std::string& file);
void StatusCommand(const Globals& globals, const std::string& wait);

void ShowIdentityCommand(const Globals& globals);
void NewIdentityCommand(const Globals& globals);
void SwitchIdentityCommand(const Globals& globals, bool force);

void RunCommand(const Globals& globals, const ProgramOptions& program, const RunOptions& options,
                const std::string& output_file);
void EvalCommand(const Globals& globals, const ProgramOptions& program, const std::string& output_file);
void InspectCommand(const Globals& globals, const ProgramOptions& program, const MethodOptions& options,
                    const InspectOptions& inspect);
void ExportCommand(const Globals& globals, const ProgramOptions& program, const std::string& least,
                   const std::string& output_file);

void ShareCommand(const Globals& globals, const ProgramOptions& program, std::string prefix);
void CombineCommand(const Globals& globals, const std::vector<std::string>& files, const std::string& output_file);

void ListJobsCommand(const Globals& globals, const JobsOptions& options);
void ShowJobCommand(const Globals& globals, const JobsOptions& options, const std::string& output_file);
void CancelJobCommand(const Globals& globals, const JobsOptions& options);
void DeleteJobCommand(const Globals& globals, const JobsOptions& options);
void ListProgramsCommand(const Globals& globals);
void DeleteProgramCommand(const Globals& globals, const std::string& digest);

void ServeCommand(const Globals& globals, const ProgramOptions& program, const RunOptions& job,
                  const ServeOptions& options);
void ListOffersCommand(const Globals& globals, const OffersOptions& options);
void ShowOfferCommand(const Globals& globals, const OffersOptions& options);
void DeleteOfferCommand(const Globals& globals, const OffersOptions& options);

void ListAuditCommand(const Globals& globals, const AuditOptions& options);
void ExportAuditCommand(const Globals& globals, const AuditOptions& options, const std::string& output_file);
void PruneAuditCommand(const Globals& globals, const AuditOptions& options, const std::string& output_file);

void ListPoolsCommand(const Globals& globals, const PoolsOptions& options);
void FillPoolCommand(const Globals& globals, const PoolsOptions& options);
void RekeyCommand(const Globals& globals, const std::string& peer);

}  // namespace duet
