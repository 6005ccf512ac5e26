#pragma once

#include "kernels/common/portable.h"

// A stage is one launch for a batch of jobs, written so that the host can run it too. It is a struct with:
//   kThreads                          the size of the team (see team.h) that runs a group on a GPU
//   kGroupsAtOnce                     optionally, how many groups should share a multiprocessor's registers
//   groups(job)                       how many groups the job needs, which run in any order; at least 1
//   Shared                            memory that a group's team shares, uninitialised
//   run(team, shared, job, group)
// What decides whether a group reaches a sync must have been stored by an earlier stage.

namespace warpline::math {

/// Lists stages that run one after another.
template <typename... Stage>
struct Stages {};

struct NothingShared {};

template <typename T>
WARPLINE_PORTABLE T groups_of(T count, int per_group) {
  return (count + per_group - 1) / per_group;
}

/// Returns the last of `count` indices whose value is at most `limit`, or 0. The values must not fall, and
/// that of index 0 is not asked for.
template <typename T, typename ValueOf>
WARPLINE_PORTABLE int last_at_most(int count, T limit, ValueOf value_of) {
  int low = 0;
  while (count > 1) {
    const int half = count / 2;
    if (value_of(low + half) <= limit) low += half;
    count -= half;
  }
  return low;
}

/// Calls `visit(index, member)` for the group's share of `count` indices, one for each member of its team.
template <int kThreads, typename Team, typename Index, typename Visit>
WARPLINE_PORTABLE void for_each_in_group(const Team& team, int group, Index count, Visit visit) {
  const Index first = static_cast<Index>(group) * kThreads;
  team.for_each(static_cast<int>(lesser<Index>(count - first, kThreads)),
                [&](int member) { visit(first + member, member); });
}

}  // namespace warpline::math
