#include "core/error.h"
#include "ops/audit/audit_step.h"
#include "ops/definition.h"

namespace warpline {

template <>
void declare_fields(FieldTable& table, AuditOptions& options) {
  table.group("Audit");
  table.integer("duplicates", options.duplicates, "BITS", {0, 64},
                "Find duplicates: pictures whose 64-bit hashes differ in at most this many bits");
}

template <>
std::unique_ptr<const Step> make_step_for(const AuditOptions& options, std::uint64_t /*max_pixels*/) {
  if (options.duplicates.value_or(0) < 0) refuse("`duplicates` must not be negative");
  return std::make_unique<AuditStep>();
}

template <>
std::vector<StepCommand> commands_for<AuditOptions>() {
  StepCommand command = plain_command<AuditOptions>(
      "audit", "Find corrupt, blank, blurred and repeated pictures, and measure a set's mean",
      {"photos/", "photos/ `output` audit.jsonl `duplicates` 6"});
  command.only_reports = true;
  return {command};
}

}  // namespace warpline
