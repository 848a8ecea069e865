// This party's half of a job or of an offer: from a command's options to the daemon.
#pragma once

#include <string>
#include <vector>

#include "daemon/cli/arguments.h"
#include "daemon/cli/client.h"
#include "daemon/cli/inputs.h"

namespace duet {

class OwnHalf {
 public:
  // Reads and checks the program and the inputs, with no daemon.
  OwnHalf(const ProgramOptions& program, const RunOptions& options, const std::vector<std::string>& free_inputs = {});

  const std::vector<KeptColumn>& kept() const { return files_.kept; }
  const Program& program() const { return *loaded_.program; }
  const Signature& signature() const { return loaded_.signature; }
  // With the single values. Arrays follow it in pieces.
  const v1::JobSpec& spec() const { return spec_; }

  // These store the program first, unless the daemon has it.
  v1::Job Submit(const Client& client) const;
  v1::Offer Offer(const Client& client, const v1::OfferSpec& spec) const;

 private:
  // Null unless the input is optional.
  const Column* PresenceOf(std::size_t input) const;
  void AddSingleValues();
  // Returns false if the daemon has stopped reading.
  template <typename Part>
  bool UploadArray(grpc::ClientWriter<Part>& writer, std::size_t input) const;
  void StoreProgram(const Client& client) const;
  template <typename Stub, typename Part, typename Response>
  Response Upload(const Client& client,
                  std::unique_ptr<grpc::ClientWriter<Part>> (Stub::*method)(grpc::ClientContext*, Response*),
                  const auto& spec) const;

  LoadedProgram loaded_;
  Values inputs_;
  std::map<std::size_t, TextRows> texts_;
  std::map<std::size_t, std::vector<ShareStart>> shares_;
  ReadFiles files_;
  v1::JobSpec spec_;
};

}  // namespace duet
