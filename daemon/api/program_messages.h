// Programs as API messages.
#pragma once

#include "daemon/jobs/programs.h"
#include "duet/v1/duet.pb.h"

namespace duet {

// Adds a message's fields to those of `source`. Throws BadInput if that passes a limit.
void AppendSource(const v1::ProgramSource& message, ProgramSource& source);
void AppendSource(const v1::SqlSource& message, ProgramSource& source);

ProgramSource SourceOf(const auto& message) {
  ProgramSource source;
  AppendSource(message, source);
  return source;
}

// What a list shows.
void WriteProgramRecord(const ProgramRecord& record, v1::Program& message);
// The rest.
void WriteProgram(const StoredProgram& stored, v1::Program& message);

}  // namespace duet
